import { dirname } from 'node:path';
import {
  type Afterwards,
  type ApplyContext,
  CannotUndo,
  changing,
  type InspectContext,
  type Reversal,
} from '@saltern/engine';
import type { FileReader, FileWriter } from '@saltern/host';

/** Each by its key, as text that differs when the item does. */
export type Items = Readonly<Record<string, string>>;

/** `was` is missing for an item that is to go, and `is` for one that is to come back. The state left it as `made`. */
type DueItem = Readonly<{ key: string; was?: string; is?: string; made?: string }>;

interface ItemsDefinition<Args, Facts> extends Pick<Reversal<Args, Facts>, 'obstacle'> {
  read(args: Args, context: InspectContext): Items | Promise<Items>;
  /** Gets only those that the state changed and that are not back yet, and never none. */
  put(due: readonly DueItem[], args: Args, context: ApplyContext, isForced: boolean): Promise<unknown>;
  afterwards?(args: Args, context: ApplyContext, before: Items): Afterwards;
}

const at = (items: Items, key: string): string | undefined => (Object.hasOwn(items, key) ? items[key] : undefined);

const differing = (one: Items, other: Items): string[] =>
  Object.keys({ ...one, ...other }).filter((key) => at(one, key) !== at(other, key));

/**
 * For a state that changes some items among many, such as packages or rules. It leaves alone those that others change.
 * Its `read(args, context)` gives texts by key, such as `{ sale: 'on' }`. Its `put(due, args, context)` gets a list of
 * `{ key, was }`, and puts those back.
 */
export function itemsReversal<Args, Facts = unknown>({
  read,
  put,
  afterwards,
  obstacle,
}: ItemsDefinition<Args, Facts>): Reversal<Args, Facts, Items> {
  return {
    read,
    obstacle,
    readsAfter: true,
    hasMoved: (left, now, before) =>
      differing(before, left).some((key) => ![left, before].some((known) => at(known, key) === at(now, key))),
    async restore(args, { before, left, after = left, isForced }, context) {
      const changed = after && new Set(differing(before, after));
      const findDue = async (): Promise<DueItem[]> => {
        const now = await read(args, context);
        const keys = differing(before, now).filter((key) => changed?.has(key) ?? true);
        return keys.map((key) => ({ key, was: at(before, key), is: at(now, key), made: after && at(after, key) }));
      };
      const due = await findDue();
      if (due.length > 0) {
        await changing(context, () => put(due, args, context, isForced));
        const [stuck] = await findDue();
        if (stuck) throw new CannotUndo(`${stuck.key} could not be made quite as it was`);
      }
      return afterwards?.(args, context, before);
    },
  };
}

/** Items of which only the names count. */
export const itemsNamed = (names: Iterable<string>): Items =>
  Object.fromEntries(Array.from(names, (name) => [name, '']));

/** The topmost folder that making this path would make, or else the path. */
export const firstMissing = (files: FileReader, path: string): string =>
  files.linkStatus(dirname(path)) ? path : firstMissing(files, dirname(path));

/** Removes a folder and its parents up to `top`, as far as they are empty. */
export function removeEmptyUpTo(files: FileWriter, folder: string, top: string): void {
  if (files.linkStatus(folder)?.kind !== 'directory' || files.list(folder).length > 0) return;
  files.removeDirectory(folder);
  if (folder !== top && folder.startsWith(top)) removeEmptyUpTo(files, dirname(folder), top);
}
