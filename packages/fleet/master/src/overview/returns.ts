import type { JobReturn } from '@saltern/bus';
import { durationOf, hasChanges, isStateRun, readResults, type StateResult } from '@saltern/jobs';
import type { ReturnAnswer, ReturnRow, StateOutcome, StateRow, Tally } from '@saltern/overview';
import { isMapping, str, type Value } from '@saltern/values';
import { clipped, leavesOf, TextBudget, textOf } from './leaves.ts';

const WORST_FIRST: readonly StateOutcome[] = ['failed', 'would_change', 'changed', 'unchanged'];
const MOST_STATES = 5000;
const LONGEST_LINE = 200;

function statesOf({ value }: JobReturn): StateResult[] | undefined {
  const isRun = isStateRun(value) && value.size > 0 && [...value.keys()].every((tag) => str(tag).includes('_|-'));
  return isRun ? readResults(value) : undefined;
}

function outcomeOf(state: StateResult): StateOutcome {
  if (state.result === false) return 'failed';
  if (state.result === null) return 'would_change';
  return hasChanges(state) ? 'changed' : 'unchanged';
}

function tallyOf(states: readonly StateResult[]): Tally {
  const outcomes = states.map(outcomeOf);
  const count = (...wanted: StateOutcome[]): number => outcomes.filter((outcome) => wanted.includes(outcome)).length;
  return { total: states.length, failed: count('failed'), changed: count('changed', 'would_change') };
}

const line = (text: string): string => clipped(text, LONGEST_LINE).replace(/\s+/g, ' ');

function startOf(value: Value): string {
  let start = '';
  for (const [path, text] of leavesOf(value)) {
    start += `${start && ', '}${path && `${path}: `}${text}`;
    if (start.length > LONGEST_LINE) break;
  }
  return start;
}

/** The comment of a failed command says only that it ran. */
const causeOf = ({ changes, comment }: StateResult): string =>
  textOf((isMapping(changes) && changes.get('stderr')) || comment);

export function returnRowOf(id: string, result: JobReturn | undefined): ReturnRow {
  if (!result) return { id, line: '' };
  const states = statesOf(result);
  if (!states) return { id, line: line(startOf(result.value)) };
  const failure = states.find(({ result: outcome }) => outcome === false);
  return { id, tally: tallyOf(states), line: failure ? line(`${failure.id}: ${causeOf(failure)}`) : '' };
}

function stateRowOf(state: StateResult, budget: TextBudget): StateRow {
  const duration = durationOf(state);
  return {
    id: line(state.id),
    name: line(str(state.name)),
    fun: line(state.fun),
    sls: line(state.sls),
    outcome: outcomeOf(state),
    comment: budget.text([state.comment, ...state.warnings].map(textOf).join('\n').trim()),
    changes: hasChanges(state) ? budget.leaves(state.changes) : [],
    duration_ms: Number.isFinite(duration) ? duration : 0,
  };
}

export function returnOf(result: JobReturn | undefined): ReturnAnswer {
  if (!result) return {};
  const { retcode, value } = result;
  const budget = new TextBudget();
  const states = statesOf(result);
  if (!states) return { retcode, leaves: budget.leaves(value) };
  const ordered = WORST_FIRST.flatMap((outcome) => states.filter((state) => outcomeOf(state) === outcome));
  return {
    retcode,
    tally: tallyOf(states),
    states: ordered.slice(0, MOST_STATES).map((state) => stateRowOf(state, budget)),
  };
}
