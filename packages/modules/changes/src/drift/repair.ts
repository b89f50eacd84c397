import type { Chunk, Context, RunOutcome, StateGraph } from '@saltern/engine';
import { openJournal } from '../journal/index.ts';
import { Baseline, type Entry } from './baseline.ts';
import { CONTEST_MS, isChecked, isDisabled, isToBeRepaired } from './check.ts';
import { settleKilledMoves } from './move.ts';
import { driftPlace } from './place.ts';
import { preview, Replay } from './replay.ts';
import { spellOutLists } from './triggers.ts';

interface RepairRequest {
  /** Only the states of these IDs. */
  readonly ids?: readonly string[];
  readonly isPreview: boolean;
  /** What `state.disable` has switched off. */
  readonly disabled: readonly string[];
}

/** The drifted states and all that they may set off, each with the keys of which one must change for it to run. */
async function withWatchers(drifted: readonly Entry[], all: readonly Entry[], { catalog }: Context) {
  const chosen = new Map(drifted.map((entry) => [entry.key, entry]));
  const gates = new Map<Entry, readonly string[]>();
  for (const entry of all) {
    const reacts = entry.watch && (await catalog.findState(`${entry.module}.${entry.fun}`))?.onWatch;
    gates.set(entry, entry.onchanges ?? (reacts ? entry.watch : undefined) ?? []);
  }
  for (let size = 0; size < chosen.size; ) {
    size = chosen.size;
    for (const [entry, keys] of gates) if (keys.some((key) => chosen.has(key))) chosen.set(entry.key, entry);
  }
  for (const entry of drifted) gates.delete(entry);
  const listeners = all.filter(({ listen }) => listen?.some((key) => chosen.has(key)));
  return { running: all.filter(({ key }) => chosen.has(key)), listeners, gates };
}

/** Counts a repair before it is made, so that one which is killed counts too. The next run starts the count anew. */
function count(context: Context, keys: ReadonlySet<string>): Promise<void> {
  const [{ storage }, place, now] = [context.host, driftPlace(context.settings), Date.now()];
  return storage.withLock(place.lock, async () => {
    const baseline = await Baseline.read(context);
    for (const entry of baseline.applied.entries.filter(({ key }) => keys.has(key)))
      entry.repairsMs = [...(entry.repairsMs ?? []).filter((timeMs) => now - timeMs < CONTEST_MS), now];
    await baseline.save();
  });
}

/** Puts back what has drifted and is to be repaired. Call it under the run lock. It does not move the baseline. */
export async function repair(context: Context, { ids, isPreview, disabled }: RepairRequest): Promise<RunOutcome> {
  await settleKilledMoves(context);
  const baseline = await Baseline.read(context);
  spellOutLists(baseline.applied);
  const all = baseline.applied.entries.filter((entry) => !isDisabled(entry, disabled) && !entry.isOverruled);
  const isDue = (entry: Entry): boolean =>
    isChecked(context, entry) && isToBeRepaired(context, entry, disabled) && (ids?.includes(entry.id) ?? true);
  const drifted = [...(await preview(context, baseline, all.filter(isDue))).keys()];
  const { running, listeners, gates } = await withWatchers(drifted, all, context);
  if (!isPreview && drifted.length > 0) await count(context, new Set(drifted.map(({ key }) => key)));

  const job = context.derive({ opts: new Map([['test', isPreview]]) });
  const replay = new Replay(job, baseline, [...new Set([...running, ...listeners])]);
  const chunkOf = (entry: Entry) => replay.chunks.get(entry) as Chunk;
  const byKey = new Map(running.map((entry) => [entry.key, chunkOf(entry)]));
  const among = (keys: readonly string[] = []): Chunk[] => keys.flatMap((key) => byKey.get(key) ?? []);
  const requisites = new Map<Chunk, ReturnType<StateGraph['requisitesOf']>>();
  for (const entry of running) {
    const watch = { kind: 'watch', targets: among(entry.watch) } as const;
    const gate = { kind: 'onchanges', targets: among(gates.get(entry)) } as const;
    requisites.set(
      chunkOf(entry),
      [watch, gate].filter(({ targets }) => targets.length > 0),
    );
  }
  const ties: Partial<StateGraph> = {
    states: running.map((entry, order) => ({ chunk: chunkOf(entry), order })),
    listenings: listeners.map((entry) => ({ listeners: [chunkOf(entry)], sources: among(entry.listen) })),
    requisitesOf: (chunk) => requisites.get(chunk) ?? [],
  };
  const journal = isPreview || drifted.length === 0 ? undefined : openJournal(job);
  return replay
    .run({ test: isPreview, failhard: false, disabled, witness: journal }, ties)
    .finally(() => journal?.end());
}
