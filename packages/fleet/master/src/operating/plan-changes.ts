import { withoutId } from '@saltern/jobs';
import type { PlanChangesAnswer, PlanGroup, PlannedState } from '@saltern/overview';
import { isMapping, isTruthy, listOf, type Mapping, str, type Value } from '@saltern/values';
import { clipped, TextBudget } from '../overview/leaves.ts';
import { giveWay } from '../turns.ts';
import { namesOf } from './names.ts';

type Changes = Omit<PlanGroup, 'minions'>;
type Reading = Omit<PlanChangesAnswer, 'pages'>;

const GROUPS_A_PAGE = 10;
const MOST_FAILURES = 50;
const LONGEST_LINE = 500;
const LONGEST_FAILURE = 4000;
const KEEP_MS = 120_000;

const lineAt = (fields: Mapping, name: string): string => clipped(str(fields.get(name) ?? ''), LONGEST_LINE);

function changesOf(group: Mapping): Changes {
  const budget = new TextBudget();
  function stateOf(state: Mapping): PlannedState {
    const changes = state.get('changes') ?? null;
    return {
      id: lineAt(state, 'id'),
      fun: lineAt(state, 'function'),
      name: lineAt(state, 'name'),
      comment: budget.text(str(state.get('comment') ?? '')),
      changes: isTruthy(changes) ? budget.leaves(changes) : [],
      obstacle: state.get('undoable') ? undefined : lineAt(state, 'obstacle'),
      opaque: state.get('opaque') === true,
    };
  }
  return {
    states: listOf(group.get('states')).filter(isMapping).map(stateOf),
    unforeseen: listOf(group.get('unforeseen'))
      .filter(isMapping)
      .map((state) => `${lineAt(state, 'function')} ${lineAt(state, 'id')}`),
  };
}

/** As on the command line, those that differ only in a minion's own id are one. The largest comes first. */
async function merged<Shown>(
  all: Iterable<readonly [minions: string[], show: () => Shown]>,
): Promise<{ minions: string[]; shown: Shown }[]> {
  const groups = new Map<string, { minions: string[]; shown: Shown }>();
  for (const [minions, show] of all) {
    await giveWay();
    const [shown, only] = [show(), minions.length === 1 ? minions[0] : undefined];
    const key = JSON.stringify(shown, (_, item) => (only && typeof item === 'string' ? withoutId(item, only) : item));
    const known = groups.get(key);
    if (!known) groups.set(key, { minions, shown });
    else {
      if (known.minions.length === 1) known.shown = JSON.parse(key);
      for (const minion of minions) known.minions.push(minion);
    }
  }
  return [...groups.values()].sort((a, b) => b.minions.length - a.minions.length);
}

async function read(outcome: Mapping): Promise<Reading> {
  const failed = outcome.get('failed') as Mapping;
  const groups = await merged(
    listOf(outcome.get('groups'))
      .filter(isMapping)
      .map((group) => [listOf(group.get('minions')).map(str), () => changesOf(group)] as const),
  );
  const failures = await merged(
    Array.from(failed, ([minion, why]) => [[str(minion)], () => clipped(str(why), LONGEST_FAILURE)]),
  );
  return {
    groups: groups.map(({ minions, shown }) => ({ ...shown, minions: namesOf(minions) })),
    group_count: groups.length,
    unchanged: namesOf(listOf(outcome.get('unchanged')).map(str)),
    failed_count: failed.size,
    failures: failures.slice(0, MOST_FAILURES).map(({ minions, shown }) => ({ why: shown, minions: namesOf(minions) })),
  };
}

/** A plan never changes, and its reader will soon turn the page. */
let last: { readonly id: string; readonly reading: Promise<Reading> } | undefined;

export async function pageOf(
  plan: { readonly id: string; outcome(): Value },
  page: number,
): Promise<PlanChangesAnswer> {
  const { id } = plan;
  if (last?.id !== id) {
    last = { id, reading: read(plan.outcome() as Mapping) };
    setTimeout(() => {
      if (last?.id === id) last = undefined;
    }, KEEP_MS).unref();
  }
  const { groups, ...others } = await last.reading;
  return {
    ...others,
    groups: groups.slice((page - 1) * GROUPS_A_PAGE, page * GROUPS_A_PAGE),
    pages: Math.ceil(groups.length / GROUPS_A_PAGE),
  };
}
