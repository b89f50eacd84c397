import { basename } from 'node:path';
import type { FileReader, ReadOnlyHost } from '@saltern/engine';
import { isDirectory, withoutEndSlash } from '../file/paths.ts';
import { linesOf } from '../host/checked-commands.ts';
import { type FstabEntry, unescapeField } from './fstab.ts';

export type ActiveMount = Readonly<{ device: string; fstype: string; opts: readonly string[] }>;

/** Options that the kernel lists whenever they are in force, each with the one that undoes it, which it never lists. */
const SWITCHES = new Map([
  ['ro', 'rw'],
  ['nosuid', 'suid'],
  ['nodev', 'dev'],
  ['noexec', 'exec'],
  ['noatime', 'atime'],
  ['nodiratime', 'diratime'],
  ['sync', 'async'],
  ['nosymfollow', 'symfollow'],
]);
/** Their listed source is not what was asked for: a helper's own text, or resolved addresses. */
const REWRITES_SOURCE = /^(fuse|ceph$)/;
const BTRFS = '/sys/fs/btrfs';
const UNITS: Record<string, number> = { k: 2 ** 10, m: 2 ** 20, g: 2 ** 30, t: 2 ** 40 };

/** By mount point. Of mounts that lie over each other, the top one. */
export function activeMounts(files: FileReader): Map<string, ActiveMount> {
  const rows = linesOf(files.read('/proc/self/mounts')?.toString() ?? '').map((line) =>
    line.split(' ').map(unescapeField),
  );
  return new Map(
    rows.map(([device = '', name = '', fstype = '', opts = '']) => [name, { device, fstype, opts: opts.split(',') }]),
  );
}

export const mountAt = (files: FileReader, name: string): ActiveMount | undefined =>
  activeMounts(files).get(files.realPath(name));

export function activeSwaps(files: FileReader): Map<string, Record<string, string | undefined>> {
  const rows = linesOf(files.read('/proc/swaps')?.toString() ?? '')
    .slice(1)
    .map((line) => line.split(/\s+/));
  return new Map(
    rows.map(([name = '', type, size, used, priority]) => [unescapeField(name), { type, size, used, priority }]),
  );
}

/** Follows `UUID=` and its kin, and links such as those in /dev/mapper. */
export function realDevice(files: FileReader, device: string): string {
  const [, tag, id] = /^(UUID|LABEL|PARTUUID|PARTLABEL)="?([^"]*)"?$/.exec(device) ?? [];
  const path = tag ? `/dev/disk/by-${tag.toLowerCase()}/${id}` : device;
  return path.startsWith('/') && !path.startsWith('//') ? files.realPath(path) : withoutEndSlash(path);
}

/** The kernel names any one of the disks of a btrfs file system. */
function shareBtrfs(files: FileReader, devices: readonly string[]): boolean {
  const holds = (id: string): boolean =>
    devices.every((device) => files.linkStatus(`${BTRFS}/${id}/devices/${basename(device)}`));
  return isDirectory(files, BTRFS) && files.list(BTRFS).some(holds);
}

/** False only where it is certain, since a mount from another device is taken down. */
export function isMountedFrom(
  { files }: ReadOnlyHost,
  { device, name, fstype, opts }: FstabEntry,
  mount: ActiveMount,
): boolean {
  // Where there is no device, these all say so, and to unmount a tmpfs would lose what it holds.
  const isNoDevice = (source: string): boolean => [fstype, 'none', 'nodev', 'shm', 'udev'].includes(source);
  if (mount.fstype === fstype && isNoDevice(device) && isNoDevice(mount.device)) return true;
  if (mount.fstype === 'autofs') return true;
  if (/(^|,)r?bind(,|$)/.test(opts)) {
    const [source, target] = [files.status(device), files.status(name)];
    return source === undefined || (source.inode === target?.inode && source.device === target.device);
  }
  const [wanted, found] = [realDevice(files, device), realDevice(files, mount.device)];
  const backingFile = files
    .read(`/sys/block/${basename(found)}/loop/backing_file`)
    ?.toString()
    .trim();
  const isUnknown = (path: string): boolean => path.startsWith('/dev/') && files.status(path) === undefined;
  if ([found, backingFile].includes(wanted) || isUnknown(wanted) || isUnknown(found)) return true;
  return REWRITES_SOURCE.test(mount.fstype) || (mount.fstype === 'btrfs' && shareBtrfs(files, [wanted, found]));
}

const bytesIn = (size: string): number => Number.parseInt(size, 10) * (UNITS[size.slice(-1).toLowerCase()] ?? 1);

/**
 * The wanted options that are plainly not in force. The kernel leaves many out of its list and rewrites others, so
 * only those are compared that it always lists.
 */
export function optionsNotInForce(wanted: string, { fstype, opts }: ActiveMount): string[] {
  // An automount point has options of its own until it is first used.
  if (fstype === 'autofs') return [];
  return wanted.split(',').filter((option) => {
    const undone = [...SWITCHES].find(([, opposite]) => opposite === option)?.[0];
    if (undone !== undefined) return opts.includes(undone);
    if (SWITCHES.has(option)) return !opts.includes(option);
    const size = opts.find((held) => held.startsWith('size='));
    // tmpfs rounds a size up to whole pages.
    return (
      /^size=\d+[kmgt]?$/i.test(option) &&
      size !== undefined &&
      Math.abs(bytesIn(size.slice(5)) - bytesIn(option.slice(5))) >= 4096
    );
  });
}
