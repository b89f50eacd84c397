import type { JobAccepted, JobRequest, MasterSocket } from '@saltern/client';
import { type OutputSettings, writeAll } from '@saltern/config';
import { isMapping, isTruthy, str, UserError } from '@saltern/values';
import { nested } from '../output/nested.ts';
import { readYes } from '../output/prompt.ts';
import { isTerminal, writeError } from '../output/streams.ts';
import { createStyle, type Style } from '../output/style.ts';
import { reportNoMatch } from './follow.ts';
import { hasReturn, JobView, type MinionView } from './job-view.ts';
import { Progress } from './progress.ts';
import { groupedBy, namesOf, stateResultsOf, withoutId } from './state-results.ts';

const PREVIEWABLE = /^state\.(apply|highstate|sls|sls_id|single|top|high|template|template_str)$/;

const indented = (text: string): string => text.replace(/^/gm, '    ');
const withoutRules = (text: string): string => text.replace(/^ *\S*-{10}\S*\n/gm, '');

function previewOf(view: MinionView, style: Style): string {
  if (!hasReturn(view)) return 'no preview: not connected';
  const results = stateResultsOf(view.value);
  if (!results) return `would fail:\n${indented(style.show([view.value ?? ''].flat().map(str).join('\n')))}`;
  const lines = results.flatMap(({ label, fields }) => {
    const [result, changes, comment] = [fields.get('result'), fields.get('changes'), fields.get('comment') ?? ''];
    if (result === true && !isTruthy(changes)) return [];
    const detail =
      result !== false && isMapping(changes) && changes.size > 0
        ? withoutRules(nested(changes, style) ?? '')
        : style.show(comment);
    return [
      result === false
        ? style.paint('lightRed', `would fail: ${style.showInline(label)}`)
        : style.paint('lightYellow', style.showInline(label)),
      indented(detail),
    ];
  });
  return lines.length > 0 ? withoutId(lines.join('\n'), view.minion) : 'no changes';
}

/** Previews a state run and asks. Gives the job for exactly the minions and files that were shown, or else the exit status. */
export async function confirmed(
  socket: MasterSocket,
  job: JobRequest,
  settings: OutputSettings,
): Promise<JobRequest | number> {
  const [call] = job.calls;
  if (!call || job.compound || !PREVIEWABLE.test(call.fun))
    throw new UserError('--confirm can preview only one state run, such as state.apply');
  const { target, targetType, delimiter, user, timeoutSeconds, subset, batchPer } = job;
  // A preview runs guards and templates too, so it keeps to the widest window.
  const batch = job.batch?.split(',').at(-1);
  const calls = [{ ...call, kwargs: new Map(call.kwargs).set('test', true) }];
  const updates = socket.follow({
    target,
    targetType,
    delimiter,
    user,
    timeoutSeconds,
    subset,
    batch,
    batchPer,
    calls,
    compound: false,
  });
  const view = new JobView((await updates.next()).value as JobAccepted);
  const progress = new Progress(view, settings, isTerminal(2) ? 'live' : 'none');
  try {
    for await (const update of updates) view.take(update);
  } finally {
    progress.stop();
  }
  if (view.jid === '') return reportNoMatch();

  const style = createStyle(settings, isTerminal(2));
  for (const [preview, minions] of groupedBy([...view.minions.values()], (minion) => previewOf(minion, style))) {
    writeAll(2, `${style.paint('cyan', `${style.show(namesOf(minions))}:`)}\n${indented(preview)}\n\n`);
  }
  writeError(
    `Run ${call.fun} on ${view.minions.size === 1 ? 'this minion' : `these ${view.minions.size} minions`}? [y/N] `,
  );
  if (await readYes(false))
    return { ...job, target: [...view.minions.keys()], targetType: 'list', subset: undefined, sameFilesAs: view.jid };
  writeError('Nothing was changed.\n');
  return 1;
}
