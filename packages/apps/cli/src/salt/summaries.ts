import { aftermathOf } from '@saltern/client';
import { withoutId } from '@saltern/jobs';
import type { Style } from '../output/style.ts';
import { hasReturn, isMissing, type JobView, type MinionView } from './job-view.ts';
import { causeIn, groupedBy, namesOf } from './state-results.ts';

export const RULE = '-'.repeat(43);
const GROUPS_SHOWN = 10;

/** Salt's `--summary`. */
export function countSummary(view: JobView, verbose: boolean): string {
  const silent = view.those((minion) => !hasReturn(minion) || isMissing(minion));
  const failed = view.those((minion) => hasReturn(minion) && !isMissing(minion) && minion.failed);
  const lines = [
    `# of minions targeted: ${view.minions.size}`,
    `# of minions returned: ${view.minions.size - silent.length}`,
    `# of minions that did not return: ${silent.length}`,
    `# of minions with errors: ${failed.length}`,
  ];
  if (verbose && silent.length > 0)
    lines.push(`Minions that did not return: ${silent.map(({ minion }) => minion).join(' ')}`);
  if (verbose && failed.length > 0) lines.push(`Minions with errors: ${failed.map(({ minion }) => minion).join(' ')}`);
  return `\n\n${[RULE, 'Summary', RULE, ...lines, RULE].join('\n')}\n`;
}

function causeOf({ minion, condition, cause, retcode, unhealthy, hasFailedRestore }: MinionView): string {
  if (condition === 'not_drained') return 'the drain failed';
  if (hasFailedRestore && !retcode) return 'the restore failed';
  if (condition === 'not_connected') return 'not connected';
  if (condition === 'silent') return 'started the job, and silent since';
  if (condition === 'interrupted') return 'interrupted';
  if (retcode === 0) return withoutId(`did not pass the health check${unhealthy ? `: ${unhealthy}` : ''}`, minion);
  return withoutId(cause ?? causeIn(undefined, retcode), minion);
}

function failureLines(view: JobView, { paint, show }: Style): string[] {
  const groups = groupedBy(
    view.those(({ failed }) => failed),
    causeOf,
  );
  const lines = groups.slice(0, GROUPS_SHOWN).flatMap(([cause, minions]) => [
    paint('lightRed', `  ${show(namesOf(minions))}`),
    ...show(cause)
      .split('\n')
      .map((line) => `    ${line}`),
  ]);
  return groups.length > GROUPS_SHOWN
    ? [...lines, `  and ${groups.length - GROUPS_SHOWN} more kinds of failure`]
    : lines;
}

/** Every minion that was not undone or is still drained is named, however many there are. */
function aftermathLines(view: JobView, { show }: Style): string[] {
  return aftermathOf([...view.minions.values()]).flatMap(([heading, minions]) => {
    const isWell = heading === 'Undone' || heading === 'Nothing to undo';
    const ids = minions.map(({ minion }) => minion);
    const causes = isWell ? [] : minions.flatMap(({ minion, setback }) => (setback ? `  ${minion}: ${setback}` : []));
    return [`${heading}: ${isWell ? namesOf(ids) : ids.join(', ')}`, ...causes].map((line) => show(line));
  });
}

/** For standard error. A script gets only what standard output does not say; a person also gets failures grouped. */
export function closingLines(
  view: JobView,
  style: Style,
  { inFull, failed, hasNoMaster }: { inFull: boolean; failed: boolean; hasNoMaster?: boolean },
): string[] {
  const { jid, accepted, status, reason } = view;
  const names = (minions: MinionView[]): string => style.show(namesOf(minions.map(({ minion }) => minion)));
  const skipped = view.those(({ condition }) => condition === 'skipped');
  const unhealthy = view.those(
    ({ hold, failed: bad, retcode, hasFailedRestore }) =>
      hold === 'unhealthy' || (bad && retcode === 0 && !hasFailedRestore),
  );
  const lines: string[] = [];
  if (inFull && (accepted.batched || (failed && view.minions.size > 1))) {
    const count = (label: string, minions: MinionView[]): string[] =>
      minions.length > 0 ? [`${minions.length} ${label}`] : [];
    const counts = [
      ...count(
        'succeeded',
        view.those((minion) => hasReturn(minion) && !minion.failed),
      ),
      ...count(
        'failed',
        view.those((minion) => hasReturn(minion) && minion.failed),
      ),
      ...count('did not return', view.those(isMissing)),
      ...count('skipped', skipped),
    ];
    lines.push(
      '',
      style.paint(failed ? 'lightRed' : 'lightGreen', `Job ${jid}: ${counts.join(', ')}`),
      ...failureLines(view, style),
    );
  } else if (unhealthy.length > 0)
    lines.push(
      ...groupedBy(unhealthy, ({ unhealthy: said }) => (said ? ` (${said})` : '')).map(([said, minions]) =>
        style.show(`Did not pass the health check: ${namesOf(minions)}${said}`),
      ),
    );
  if (status === 'halted') lines.push(`Halted, as ${style.show(reason ?? '')}. Skipped: ${names(skipped)}`);
  lines.push(...aftermathLines(view, style));
  if (failed && !hasNoMaster && (status === 'halted' || (inFull && accepted.batched)))
    lines.push(`To try those again: salt-run batch.retry ${jid}`);
  if (failed && lines.length === 0) lines.push('ERROR: Minions returned with non-zero exit code');
  return lines;
}
