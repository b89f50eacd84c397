import type { Applied } from '@saltern/kit';
import { isMapping, isTruthy, type Mapping, type Value } from '@saltern/values';
import type { JobOutcome, MinionOutcome } from './master.ts';

// What the returns of a job make of the step that sent it.

export interface Tolerance {
  /** Without this, minions that did not return are left out. */
  readonly expect_minions: boolean;
  readonly fail_minions: readonly string[];
  readonly allow_fail: number;
}

const ABSENCES: Readonly<Record<string, string>> = {
  not_connected: 'Not connected',
  silent: 'No response',
  interrupted: 'Interrupted',
  skipped: 'Not started, since the rollout halted',
};

const idsOf = (minions: readonly MinionOutcome[]): string => minions.map(({ minion }) => minion).join(', ');

/** As in Salt, False stands for a return that never came. */
const returnsOf = (minions: readonly MinionOutcome[]): Mapping =>
  new Map(minions.map(({ minion, value = false }) => [minion, value]));

const statesOf = (value: Value | undefined): Mapping[] =>
  isMapping(value) ? [...value.values()].filter(isMapping) : [];

/** An empty mapping is a run of no states. Anything but states' results is an error in their place. */
const isSoundRun = (value: Value | undefined): boolean =>
  isMapping(value) && [...value.values()].every((state) => isMapping(state) && state.get('result') !== false);

const hasChanged = ({ value }: MinionOutcome): boolean =>
  statesOf(value).some((state) => isTruthy(state.get('changes')));

export const hasChanges = ({ minions }: JobOutcome): boolean => minions.some(hasChanged);

export const hasPendingStates = ({ minions }: JobOutcome): boolean =>
  minions.some(({ value }) => statesOf(value).some((state) => state.get('result') === null));

function weigh(job: JobOutcome, tolerance: Tolerance, passes: (outcome: MinionOutcome) => boolean) {
  const isAbsent = ({ condition }: MinionOutcome): boolean => condition === 'not_connected' || condition === 'silent';
  const counted = job.minions.filter(
    (each) => each.condition !== 'skipped' && (tolerance.expect_minions || !isAbsent(each)),
  );
  const unwell = new Set(counted.filter((each) => each.failed || each.condition !== 'returned' || !passes(each)));
  const tolerated = new Set(tolerance.fail_minions);
  const blamed = [...unwell].filter(({ minion }) => !tolerated.has(minion));
  const warnings = Object.entries(ABSENCES).flatMap(([condition, words]) => {
    const those = job.minions.filter((each) => each.condition === condition);
    return those.length > 0 ? `${words}: ${idsOf(those)}` : [];
  });
  // However many failures are allowed, a step whose minions never started is not done.
  const isCutShort = job.minions.some(({ condition }) => condition === 'skipped');
  const undone = job.isUndone ? 'A minion failed, and so the run was to be undone' : undefined;
  return {
    counted,
    unwell,
    blamed: blamed.length > tolerance.allow_fail ? blamed : [],
    halt: isCutShort ? `The rollout halted: ${job.halted ?? 'it was stopped'}` : undone,
    common: { warnings: [...warnings, ...(job.aftermath ?? [])], fields: { __jid__: job.jid } },
  };
}

export function verdictOnStates(job: JobOutcome, tolerance: Tolerance): Applied {
  const { counted, unwell, blamed, halt, common } = weigh(job, tolerance, ({ value }) => isSoundRun(value));
  if (counted.length === 0) return { ...common, failed: true, comment: halt ?? 'No minions returned' };
  const isUpdated = (each: MinionOutcome): boolean => unwell.has(each) || hasChanged(each);
  const [updated, unchanged] = [counted.filter(isUpdated), counted.filter((each) => !isUpdated(each))];
  const changes = updated.length > 0 ? { out: 'highstate', ret: returnsOf(updated) } : {};
  const failure = blamed.length > 0 ? `Run failed on minions: ${idsOf(blamed)}` : halt;
  const success = [
    'States ran successfully.',
    updated.length > 0 && `Updating ${idsOf(updated)}.`,
    unchanged.length > 0 && `No changes made to ${idsOf(unchanged)}.`,
  ];
  return { ...common, changes, failed: failure !== undefined, comment: failure ?? success.filter(Boolean).join(' ') };
}

/** `rejected` are the minions whose returns the step's `fail_function` did not pass. */
export function verdictOnFunction(
  fun: string,
  job: JobOutcome,
  tolerance: Tolerance,
  rejected: ReadonlySet<string>,
): Applied {
  const passes = ({ minion, value }: MinionOutcome): boolean => value !== false && !rejected.has(minion);
  const { counted, blamed, halt, common } = weigh(job, tolerance, passes);
  if (counted.length === 0) return { ...common, failed: true, comment: halt ?? 'No minions responded' };
  const failure =
    blamed.length > 0 ? `Running function ${fun} failed on minions: ${idsOf(blamed)}` : halt && `${halt}.`;
  return {
    ...common,
    changes: { ret: returnsOf(counted) },
    failed: failure !== undefined,
    comment: `${failure ?? 'Function ran successfully.'} Function ${fun} ran on ${idsOf(counted)}.`,
  };
}
