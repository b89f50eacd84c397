import type { Finding, Severity } from './findings.ts';
import { type Cause, type Verdict, verdictOf } from './verdict.ts';

export * from './ci/index.ts';

export const countOf = (findings: readonly Finding[], severity: Severity): number =>
  findings.filter((finding) => finding.severity === severity).length;

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

const MOST_SUBJECTS = 8;

function causeLine({ kind, errors, subjects }: Cause): string {
  const more = subjects.length > MOST_SUBJECTS ? ` and ${subjects.length - MOST_SUBJECTS} more` : '';
  const named = subjects.length > 0 ? `: ${subjects.slice(0, MOST_SUBJECTS).join(', ')}${more}` : '';
  return `  ${counted(errors, `${kind} error`)}${named}`;
}

function verdictLines({ verdict, borrowFrom, borrowed, causes, lacksLender }: Verdict, warnings: number): string[] {
  const caveat = warnings > 0 ? ' The warnings tell what may differ.' : '';
  const words = {
    runs: `runs.${caveat}`,
    'runs-with-borrow-from': `runs with 'borrow_from: ${borrowFrom}' in the config of each machine that needs these.${caveat}`,
    'does-not-run': `does not run in full${borrowFrom ? ', even with borrow_from' : ''}, because of`,
    undecided: 'undecided, as trees in git are not read. Check a clone with --file-root and --pillar-root.',
  }[verdict];
  return [
    ...(borrowFrom ? [`To borrow from ${borrowFrom}: ${borrowed.join(', ')}`] : []),
    `Verdict: ${words}`,
    ...causes.map(causeLine),
    ...(lacksLender ? ['No installed Salt was found to ask for the missing names. Name one with --borrow-from.'] : []),
  ];
}

/** One line a finding, as compilers write them, a line of counts, and the verdict. */
export function reportAsText(findings: readonly Finding[], showsUndecided: boolean): string {
  const lines = findings
    .filter(({ severity }) => severity !== 'borrowed' && (showsUndecided || severity !== 'undecided'))
    .map(
      ({ file, line, severity, message, kind }) =>
        `${file}${line ? `:${line}` : ''}: ${severity}: ${message} [${kind}]`,
    );
  const [errors = 0, warnings = 0, undecided = 0] = (['error', 'warning', 'undecided'] as const).map((own) =>
    countOf(findings, own),
  );
  const found =
    errors + warnings === 0 ? 'Nothing found.' : `${counted(errors, 'error')}, ${counted(warnings, 'warning')}.`;
  const rest =
    undecided === 0
      ? ''
      : ` ${counted(undecided, 'place')} only a run can decide${showsUndecided ? '' : ' (see --undecided)'}.`;
  return `${[...lines, found + rest, ...verdictLines(verdictOf(findings), warnings)].join('\n')}\n`;
}

export function reportAsJson(findings: readonly Finding[]): string {
  const counts = {
    errors: countOf(findings, 'error'),
    warnings: countOf(findings, 'warning'),
    undecided: countOf(findings, 'undecided'),
  };
  const { verdict, borrowFrom: borrow_from = null, borrowed, causes } = verdictOf(findings);
  return `${JSON.stringify({ verdict, borrow_from, borrowed, causes, ...counts, findings }, null, 2)}\n`;
}
