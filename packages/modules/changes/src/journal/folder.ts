import { join } from 'node:path';
import type { ReadContext } from '@saltern/engine';
import { DAY_MS } from '@saltern/values';

/** `open` while it runs and after a kill; `partial` if the rest of it could not be written. */
export type Ending = 'open' | 'done' | 'partial';

/** The file of one run. */
export interface RunFile {
  readonly number: number;
  readonly jid: string;
  readonly ending: Ending;
  /** Its path, less the ending. */
  readonly stem: string;
}

const NAME = /^(\d{10})-([\w-]+)\.(open|done|partial)$/;

export const pathOf = ({ stem, ending }: RunFile): string => `${stem}.${ending}`;

/** The folder with the holders of a run's extended attributes. */
export const holdersOf = ({ stem }: RunFile): string => `${stem}.attributes`;

const folderOf = ({ settings }: ReadContext): string => join(settings.data_dir, 'undo-1');

/** The oldest first. */
export function runFiles(context: ReadContext): RunFile[] {
  const [{ storage }, folder] = [context.host, folderOf(context)];
  const names = storage.has(folder) ? storage.list(folder).sort() : [];
  return names.flatMap((name) => {
    const [, number, jid = '', ending] = NAME.exec(name) ?? [];
    return ending
      ? { number: Number(number), jid, ending: ending as Ending, stem: join(folder, `${number}-${jid}`) }
      : [];
  });
}

export function nextRunFile(context: ReadContext): RunFile {
  const number = (runFiles(context).at(-1)?.number ?? 0) + 1;
  const jid = context.job.jid.replace(/[^\w-]/g, '_') || '_';
  return { number, jid, ending: 'open', stem: join(folderOf(context), `${String(number).padStart(10, '0')}-${jid}`) };
}

export function removeRun({ host: { storage } }: ReadContext, file: RunFile): void {
  storage.remove(holdersOf(file));
  storage.remove(pathOf(file));
}

export const limitBytes = ({ settings }: ReadContext): number => settings.undo_max_mib * 2 ** 20;

/**
 * Removes runs, the oldest first, until the rest are within the limits with `extraBytes` to spare. Those from `spared`
 * on stay. Gives the room that is left.
 */
export function prune(context: ReadContext, { extraBytes = 0, spared = Infinity } = {}): number {
  const { undo_max_runs, undo_max_days } = context.settings;
  const runs = runFiles(context).map((file) => ({ file, status: context.host.files.status(pathOf(file)) }));
  let room = runs.reduce((left, { status }) => left - (status?.size ?? 0), limitBytes(context));
  for (const [index, { file, status }] of runs.entries()) {
    const isOld = Date.now() - (status?.modifiedMs ?? 0) > undo_max_days * DAY_MS;
    if (file.number >= spared || !(isOld || runs.length - index > undo_max_runs || room < extraBytes)) break;
    removeRun(context, file);
    room += status?.size ?? 0;
  }
  return room;
}
