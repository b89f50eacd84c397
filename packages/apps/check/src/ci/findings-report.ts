import type { Finding, FindingKind } from '../findings.ts';
import type { CiReport, Outcome } from './outcome.ts';

export const FINDING_KINDS: Readonly<Record<FindingKind, string>> = {
  setting: 'A setting is refused or not acted on, or names a data source, beacon, engine or returner that is missing.',
  renderer: 'A renderer or template engine is missing.',
  syntax: 'Jinja, YAML, a state declaration, a target or a Python module cannot be parsed.',
  function: 'A function or runner that a template, state, schedule, reactor or Python module calls is missing.',
  state: 'A state function is missing.',
  argument: 'A function or state would refuse or ignore an argument.',
  filter: 'A Jinja filter or test is missing.',
  grain: "One of Salt's grains is used that Saltern lacks and you do not set.",
  python: "Python code imports a part of Salt's library that is missing. Inside a try, this is a warning.",
  extension: 'The tree has code of a kind that is never loaded, such as _matchers or _proxy.',
  include: 'An include, import, requisite or top file names an SLS or template that is not there.',
  source: 'A salt:// file is not there, or a link leads out of the roots. In a list of sources, one is enough.',
  requisite: 'A requisite or extend names a state that no SLS declares.',
  secret: 'A minion gets a password, token or private key in pillar by its grains alone. The value is never shown.',
};

const LEVELS = { error: 'error', warning: 'warning', borrowed: 'note', undecided: 'note' } as const;

interface FindingsShown {
  /** Warnings fail too. */
  readonly strict?: boolean;
  readonly undecided?: boolean;
}

/** A case fails just when its finding makes the command fail. */
export function findingsReport(findings: readonly Finding[], { strict, undecided }: FindingsShown): CiReport {
  const outcomes = findings
    .filter(({ severity }) => severity !== 'borrowed' && (undecided || severity !== 'undecided'))
    .map(
      ({ severity, kind, file, line, subject, message }): Outcome => ({
        status: severity === 'error' || (strict && severity === 'warning') ? 'failed' : 'skipped',
        rule: kind,
        name: `${kind}: ${subject ?? message}`,
        file,
        line,
        message,
        level: LEVELS[severity],
      }),
    );
  // Jenkins fails a build whose report has no case.
  const clean: Outcome = { status: 'passed', rule: 'syntax', name: 'Nothing found', file: '.' };
  return { tool: 'saltern check', rules: FINDING_KINDS, outcomes: outcomes.length > 0 ? outcomes : [clean] };
}
