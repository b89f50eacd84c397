import type { JobReturn } from '@saltern/bus';
import { countResults, durationOf, hasChanges, type StateResult, sourceLines, statesInReturn } from '@saltern/jobs';
import type { ReturnAnswer, ReturnRow, StateOutcome, StateRow, Tally } from '@saltern/overview';
import { isMapping, str, type Value } from '@saltern/values';
import { wasPreview } from '../jobs/records.ts';
import { clipped, leavesOf, TextBudget, textOf } from './leaves.ts';

const WORST_FIRST: readonly StateOutcome[] = ['failed', 'would_change', 'changed', 'unchanged'];
const MOST_STATES = 5000;
const LONGEST_LINE = 200;

function outcomeOf(state: StateResult, isPreview: boolean): StateOutcome {
  if (state.result === false) return 'failed';
  if (state.result === null) return 'would_change';
  if (!hasChanges(state)) return 'unchanged';
  return isPreview ? 'would_change' : 'changed';
}

/** The command line's figures, but that its `changed` takes in what was only previewed. */
function tallyOf(states: readonly StateResult[], isPreview: boolean): Tally {
  const { failed, pending } = countResults(states);
  const { changed } = countResults(states.filter(({ result }) => result !== null));
  const changes = isPreview ? { changed: 0, would_change: pending + changed } : { changed, would_change: pending };
  return { total: states.length, failed, ...changes };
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
  const { states, others } = statesInReturn(result.value) ?? {};
  if (!states) return { id, line: line(startOf(result.value)) };
  const failure = states.find(({ result: outcome }) => outcome === false);
  const rest = result.retcode !== 0 && others?.size ? startOf(others) : '';
  return {
    id,
    tally: tallyOf(states, wasPreview(result)),
    line: line(failure ? `${failure.id}: ${causeOf(failure)}` : rest),
  };
}

function stateRowOf(state: StateResult, budget: TextBudget, isPreview = false): StateRow {
  const duration = durationOf(state);
  return {
    id: line(state.id),
    name: line(str(state.name)),
    fun: line(state.fun),
    sls: line(state.sls),
    outcome: outcomeOf(state, isPreview),
    comment: budget.text([state.comment, ...state.warnings].map(textOf).join('\n').trim()),
    source: state.source === null ? undefined : budget.text(sourceLines(state.source).join('\n')),
    changes: hasChanges(state) ? budget.leaves(state.changes) : [],
    duration_ms: Number.isFinite(duration) ? duration : 0,
  };
}

export function returnOf(result: JobReturn | undefined): ReturnAnswer {
  if (!result) return {};
  const { retcode, value } = result;
  const budget = new TextBudget();
  const { states, others } = statesInReturn(value) ?? {};
  if (!states) return { retcode, leaves: budget.leaves(value) };
  const isPreview = wasPreview(result);
  const ordered = WORST_FIRST.flatMap((outcome) => states.filter((state) => outcomeOf(state, isPreview) === outcome));
  return {
    retcode,
    tally: tallyOf(states, isPreview),
    states: ordered.slice(0, MOST_STATES).map((state) => stateRowOf(state, budget, isPreview)),
    leaves: others?.size ? budget.leaves(others) : undefined,
  };
}
