import { randomUUID } from 'node:crypto';
import { dirname, join } from 'node:path';
import { pack, unpack } from '@saltern/codecs';
import type { Context } from '@saltern/engine';
import { messageOf } from '@saltern/values';
import { Baseline, DamagedBaseline, type Entry, readSealed, tellDaemon, writeSealed } from './baseline.ts';
import type { Claim } from './claims.ts';
import { type EndedRun, entriesOf, keysIn } from './entries.ts';
import type { FollowedRun } from './followed-run.ts';
import { leftAt } from './paths.ts';
import { driftPlace, stampOf } from './place.ts';
import { listsInUse } from './triggers.ts';

// Whatever Saltern itself changes moves the baseline with it. What had drifted before, and was left alone, stays drift.

/** How things stood before the first change: the stamps of claimed paths, and the keys of states that were not met. */
type Before = readonly [stamps: ReadonlyMap<string, string>, unmet: readonly string[]];

interface Move {
  /** It never throws. Without a run, as for an undo, no state is added. */
  end(run?: EndedRun): Promise<void>;
}

const BEFORE = '.before';

const stampKey = ({ path, contents }: Claim): string => `${Number(contents)}${path}`;

async function unmetAmong(context: Context, baseline: Baseline, entries: readonly Entry[]): Promise<Set<Entry>> {
  const previewed = entries.filter(({ isPreviewed, mode }) => isPreviewed && mode !== 'off');
  if (previewed.length === 0) return new Set();
  return new Set((await (await import('./replay.ts')).preview(context, baseline, previewed)).keys());
}

async function readOrStartAnew(context: Context): Promise<Baseline> {
  try {
    const baseline = await Baseline.read(context);
    return baseline.contents && baseline;
  } catch (error) {
    if (!(error instanceof DamagedBaseline)) throw error;
    context.log.warn(error.message);
    context.host.storage.remove(driftPlace(context.settings).baseline);
    return new Baseline(context);
  }
}

/** Puts a run's entries after the others, or in their place. Gives those that are new. */
async function takeIn(run: EndedRun, context: Context, baseline: Baseline): Promise<Set<Entry>> {
  const { applied } = baseline;
  applied.isObfuscated = run.isObfuscated;
  const old = new Set(applied.entries);
  let entries = await entriesOf(run, context, baseline);
  if (context.settings.drift === 'off' && !entries.some(({ mode = 'off' }) => mode !== 'off')) entries = [];
  const ran = new Set([...entries.map(({ key }) => key), ...run.results.keys()]);
  applied.entries = [
    ...(run.options.isHighstate ? [] : applied.entries.filter(({ key }) => !ran.has(key))),
    ...entries,
  ];
  if (applied.lists) applied.lists = listsInUse(applied);
  return new Set(entries.filter((entry) => !old.has(entry)));
}

function notePaths(
  { host: { files } }: Context,
  baseline: Baseline,
  isDue: (entry: Entry, claim: Claim) => boolean,
  old: readonly Entry[],
): void {
  const { applied } = baseline;
  const known = new Map(old.flatMap(({ claims = [] }) => claims.map((claim) => [stampKey(claim), claim.left])));
  const [folders, knownFolders] = [new Map<string, (typeof applied.folders)[number][1]>(), new Map(applied.folders)];
  for (const entry of applied.entries.filter(({ mode }) => mode !== 'off')) {
    for (const claim of entry.claims ?? []) {
      const isNoted = isDue(entry, claim);
      if (isNoted) claim.left = leftAt(files, claim, baseline, known.get(stampKey(claim)));
      for (let above = dirname(claim.path); claim.left && !folders.has(above); above = dirname(above)) {
        const { mode, uid, gid } = (isNoted ? files.status(above) : knownFolders.get(above)) ?? {};
        folders.set(above, { mode, uid, gid });
      }
    }
  }
  applied.folders = [...folders];
}

async function settle(context: Context, before: Before | undefined, run?: EndedRun): Promise<void> {
  const { files, storage } = context.host;
  const baseline = await readOrStartAnew(context);
  const old = baseline.applied.entries;
  const fresh = run ? await takeIn(run, context, baseline) : new Set<Entry>();
  const [stamps, wasUnmet] = [before?.[0], new Set(before?.[1])];
  const hasMoved = (claim: Claim): boolean => {
    const stamp = stamps?.get(stampKey(claim));
    return stamp !== undefined && stamp !== stampOf(files, claim.path, claim.contents);
  };
  notePaths(context, baseline, (entry, claim) => fresh.has(entry) || hasMoved(claim), old);

  const subjectOf = ({ module, name }: Entry): string => `${module} ${name}`;
  const subjects = new Set(Array.from(fresh, subjectOf));
  const isInDoubt = (entry: Entry): boolean =>
    (before !== undefined && !wasUnmet.has(entry.key)) || (!fresh.has(entry) && subjects.has(subjectOf(entry)));
  const doubtful = baseline.applied.entries.filter((entry) => entry.isPreviewed && isInDoubt(entry));
  const unmet = await unmetAmong(context, baseline, doubtful);
  const reverted = run ? [] : [...unmet].filter(({ earlier }) => earlier);
  for (const entry of reverted) [entry.given, entry.earlier] = [entry.earlier ?? entry.given, entry.given];
  const stillUnmet = await unmetAmong(context, baseline, reverted);
  for (const entry of reverted) if (!stillUnmet.has(entry)) unmet.delete(entry);
  for (const entry of doubtful) entry.isOverruled = unmet.has(entry) || undefined;

  const isSaved = await baseline.save();
  const [path, digest] = [driftPlace(context.settings).digest, run?.digest()];
  if (digest === undefined) storage.remove(path);
  else if (storage.read(path)?.toString() !== digest) storage.write(path, digest, { durable: false });
  if (isSaved || (before && old.length > 0)) tellDaemon(context);
}

/** A baseline that cannot follow a run is dropped, or a repair would take that run back. */
async function settleOrDrop(context: Context, work: () => Promise<void>): Promise<void> {
  const [{ storage }, place] = [context.host, driftPlace(context.settings)];
  try {
    await storage.withLock(place.lock, work);
  } catch (error) {
    context.log.warn(`What was applied cannot be kept, so drift goes unseen until the next run: ${messageOf(error)}`);
    try {
      storage.remove(place.baseline);
      tellDaemon(context);
    } catch {
      // It has been said.
    }
  }
}

/** For a run that changed nothing. */
export const standStill = (context: Context): Move => ({
  end: (run) => settleOrDrop(context, () => settle(context, undefined, run)),
});

async function lookBefore(context: Context, run?: FollowedRun): Promise<Before> {
  const baseline = await Baseline.read(context);
  const { entries } = baseline.applied;
  const claims = entries.flatMap(({ claims = [] }) => claims);
  const stamps = claims.map((one) => [stampKey(one), stampOf(context.host.files, one.path, one.contents)] as const);
  const keyFor = keysIn(context);
  const own = new Set(
    run?.options.only || run?.options.isSingle ? [] : run?.graph.states.map(({ chunk }) => keyFor(chunk)),
  );
  const others = run?.options.isHighstate
    ? []
    : entries.filter(({ key, isOverruled }) => !own.has(key) && !isOverruled);
  return [new Map(stamps), Array.from(await unmetAmong(context, baseline, others), ({ key }) => key)];
}

/** Before the first change of a run or an undo. No check looks until it has ended. It never throws. */
export async function beginMove(context: Context, run?: FollowedRun): Promise<Move> {
  const [{ storage }, place] = [context.host, driftPlace(context.settings)];
  const lock = join(place.moves, randomUUID());
  let before: Before = [new Map(), []];
  let isLocked = false;
  try {
    if (storage.has(place.baseline)) {
      await settleKilledMoves(context);
      before = await lookBefore(context, run);
      isLocked = 'release' in (await storage.tryLock(lock));
      await writeSealed(context, lock + BEFORE, [pack([new Map(before[0]), [...before[1]]])]);
    }
  } catch (error) {
    context.log.debug(`How things stood before the run is not on record: ${messageOf(error)}`);
  }
  return {
    async end(ended) {
      if (ended || storage.has(place.baseline)) await settleOrDrop(context, () => settle(context, before, ended));
      if (!isLocked) return;
      try {
        for (const path of [lock + BEFORE, lock]) storage.remove(path);
      } catch (error) {
        context.log.debug(`Cannot remove ${lock}: ${messageOf(error)}`);
      }
    },
  };
}

/** Does for runs that were killed what they would have done at their end. Gives the locks of other processes' runs. */
export async function settleKilledMoves(context: Context): Promise<string[]> {
  const [{ storage, process }, { moves }] = [context.host, driftPlace(context.settings)];
  const names = storage.has(moves) ? storage.list(moves).filter((name) => name.endsWith(BEFORE)) : [];
  const running: string[] = [];
  for (const lock of names.map((name) => join(moves, name.slice(0, -BEFORE.length)))) {
    const holder = storage.lockHolder(lock);
    if (holder && holder.pid !== process.pid) running.push(lock);
    if (holder) continue;
    await settleOrDrop(context, async () => {
      try {
        const bodies = await readSealed(context, lock + BEFORE);
        if (bodies) await settle(context, unpack(bodies(0)) as unknown as Before);
      } finally {
        for (const path of [lock + BEFORE, lock]) storage.remove(path);
      }
    });
  }
  return running;
}
