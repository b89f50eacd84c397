import type { Finding, Severity } from './findings.ts';

export const countOf = (findings: readonly Finding[], severity: Severity): number =>
  findings.filter((finding) => finding.severity === severity).length;

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** One line a finding, as compilers write them, and a line of counts. */
export function reportAsText(findings: readonly Finding[], showsUndecided: boolean): string {
  const lines = findings
    .filter(({ severity }) => showsUndecided || severity !== 'undecided')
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
  return `${[...lines, found + rest].join('\n')}\n`;
}

export function reportAsJson(findings: readonly Finding[]): string {
  const counts = {
    errors: countOf(findings, 'error'),
    warnings: countOf(findings, 'warning'),
    undecided: countOf(findings, 'undecided'),
  };
  return `${JSON.stringify({ ...counts, findings }, null, 2)}\n`;
}
