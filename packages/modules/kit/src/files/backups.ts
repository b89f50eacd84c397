import { basename, dirname, join } from 'node:path';
import type { Context, ReadContext } from '@saltern/engine';
import { copyTree, isDirectory } from '@saltern/host';
import { type Steps, step } from '../steps.ts';

const STAMP = /^\w{3}_(\w{3})_(\d\d)_(\d\d:\d\d:\d\d)_(\d{6})_(\d{4})$/;

export interface Backup {
  readonly path: string;
  /** Local time, in words. */
  readonly time: string;
}

const folderFor = ({ settings }: ReadContext, path: string): string =>
  join(settings.cachedir, 'file_backup', dirname(path));

/** In the cache, under Salt's name: `NAME_Fri_Dec_25_13:28:27_099330_2026`. */
function newBackupPath(context: ReadContext, path: string): string {
  const nowMs = performance.timeOrigin + performance.now();
  const [weekday, month, day, year, clock] = new Date(nowMs).toString().split(' ');
  const microseconds = String(Math.floor((nowMs % 1000) * 1000)).padStart(6, '0');
  const name = [basename(path), weekday, month, day, clock, microseconds, year].join('_');
  return join(folderFor(context, path), name);
}

/** Keeps a copy of a file, with its owner, where `file.list_backups` finds it. */
export const backupSteps = (context: ReadContext, path: string): Steps => [
  step.folder(folderFor(context, path), { mode: 0o700 }),
  { action: { do: 'copy', from: path, path: newBackupPath(context, path), options: { keepsOwner: true } } },
];

export function backUp(context: Context, path: string): void {
  const { files, storage } = context.host;
  storage.makeFolder(folderFor(context, path));
  copyTree(files, files.realPath(path), newBackupPath(context, path), { keepsOwner: true });
}

/** The newest first. */
export function backupsOf(context: ReadContext, path: string): Backup[] {
  const [folder, prefix] = [folderFor(context, path), `${basename(path)}_`];
  const names = isDirectory(context.host.files, folder) ? context.host.files.list(folder) : [];
  const found = names.flatMap((name) => {
    const stamp = name.startsWith(prefix) ? name.slice(prefix.length) : '';
    const [, month, day, clock, microseconds, year] = STAMP.exec(stamp) ?? [];
    if (year === undefined) return [];
    const order = Date.parse(`${month} ${day} ${year} ${clock}`) * 1000 + Number(microseconds);
    const time = `${stamp.slice(0, 3)} ${month} ${day} ${year} ${clock}.${microseconds}`;
    return [{ path: join(folder, name), time, order }];
  });
  return found.sort((a, b) => b.order - a.order);
}
