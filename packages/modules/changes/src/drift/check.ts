import type { Context, ReadContext } from '@saltern/engine';
import { absolutePath } from '@saltern/kit';
import { matchesGlob } from '@saltern/text';
import { type LooseRecord, str } from '@saltern/values';
import { Baseline, type Entry } from './baseline.ts';
import { settleKilledMoves } from './move.ts';
import { driftPlace, stampOf } from './place.ts';
import { preview, type Unmet } from './replay.ts';

const MOST_REPAIRS = 5;
export const CONTEST_MS = 3_600_000;

export const isContested = ({ repairsMs = [] }: Entry): boolean => repairsMs.length >= MOST_REPAIRS;

const modeIn = ({ settings }: ReadContext, entry: Entry) => entry.mode ?? settings.drift;

export const isChecked = (context: ReadContext, entry: Entry): boolean =>
  modeIn(context, entry) !== 'off' &&
  (entry.claims !== undefined || (entry.isPreviewed === true && !entry.isOverruled));

/** `disabled` is what `state.disable` was given: SLS files, globs of functions, or the highstate. */
export const isDisabled = ({ sls, module, fun }: Entry, disabled: readonly string[]): boolean =>
  disabled.some((name) => name === 'highstate' || name === sls || matchesGlob(name, `${module}.${fun}`));

export const isToBeRepaired = (context: ReadContext, entry: Entry, disabled: readonly string[]): boolean =>
  modeIn(context, entry) === 'repair' && !isContested(entry) && !isDisabled(entry, disabled);

export const isOfFiles = ({ module }: Entry): boolean => module === 'file' || module === 'ini';

/** A path whose change calls for a check, as it was just before this one. */
export type Watched = [path: string, isDeep: boolean, stamp: string];

function watchedOf({ host }: Context, entries: readonly Entry[]): Watched[] {
  const paths = new Map<string, boolean>();
  for (const entry of entries.filter(isOfFiles)) {
    try {
      for (const { path, contents } of entry.claims ?? [{ path: absolutePath(entry.name, host), contents: true }]) {
        const isLink = host.files.linkStatus(path)?.kind === 'symlink';
        for (const one of isLink ? [path, host.files.realPath(path, 'any')] : [path])
          paths.set(one, contents || paths.get(one) === true);
      }
    } catch {
      // The interval is left.
    }
  }
  return Array.from(paths, ([path, isDeep]) => [path, isDeep, stampOf(host.files, path, isDeep)]);
}

export interface Survey {
  /** In the order of the run, with their places in it. */
  readonly found: readonly { readonly entry: Entry; readonly place: number; readonly shown: LooseRecord }[];
  /** Those that could not look, and why. */
  readonly doubts: readonly (readonly [Entry, string])[];
  readonly watched: Watched[];
}

const shownOf = (entry: Entry, { name, changes }: Unmet): LooseRecord => ({
  id: entry.id,
  sls: entry.sls ?? null,
  function: `${entry.module}.${entry.fun}`,
  name,
  changes,
  contested: isContested(entry) || undefined,
});

/**
 * How the machine differs from what was applied. It waits for a run that is changing things, and holds none up.
 * With `onlyFiles` it is quick: a file that has kept its inode, size and time of change is not read.
 */
export async function survey(context: Context, onlyFiles = false): Promise<Survey> {
  const { files, storage } = context.host;
  const version = (): string => stampOf(files, driftPlace(context.settings).baseline, true);
  for (;;) {
    for (const lock of await settleKilledMoves(context)) {
      // The run removes the folder as it ends.
      await storage.withLock(lock, () => {}).catch(() => {});
      if (!storage.has(`${lock}.before`)) storage.remove(lock);
    }
    const [before, baseline] = [version(), await Baseline.read(context)];
    const checked = baseline.applied.entries.filter((entry) => isChecked(context, entry));
    const [watched, doubts] = [watchedOf(context, checked), [] as [Entry, string][]];
    const mayDiffer = ({ claims }: Entry): boolean =>
      claims?.some(({ path, contents, left }) => left && left.stamp !== stampOf(files, path, contents)) ?? true;
    const wanted = onlyFiles ? checked.filter((entry) => isOfFiles(entry) && mayDiffer(entry)) : checked;
    const unmet = await preview(context, baseline, wanted, (entry, why) => doubts.push([entry, str(why)]));
    if ((await settleKilledMoves(context)).length > 0 || version() !== before) continue;
    const found = checked.flatMap((entry, place) => {
      const how = unmet.get(entry);
      return how ? { entry, place, shown: shownOf(entry, how) } : [];
    });
    return { found, doubts, watched };
  }
}
