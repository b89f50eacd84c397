import { basename, isAbsolute } from 'node:path';
import {
  type FileReader,
  isDirectory,
  linesOf,
  type ReadOnlyHost,
  readMounts,
  unescapeMountField,
  withoutEndSlash,
} from '@saltern/kit';
import type { LooseRecord } from '@saltern/values';
import { type FstabEntry, splitOptions } from './fstab.ts';

export type ActiveMount = Readonly<{ device: string; fstype: string; opts: readonly string[] }>;

/** Their listed source is not what was asked for: a helper's own text, or resolved addresses. */
const REWRITES_SOURCE = /^(fuse|ceph$)/;
const BTRFS = '/sys/fs/btrfs';

/** By mount point. Of mounts that lie over each other, the top one. */
export const activeMounts = (files: FileReader): Map<string, ActiveMount> =>
  new Map(
    readMounts(files).map(({ mountpoint, opts, ...rest }) => [mountpoint, { ...rest, opts: splitOptions(opts) }]),
  );

export const mountAt = (files: FileReader, name: string): ActiveMount | undefined =>
  isAbsolute(name) ? activeMounts(files).get(files.realPath(name)) : undefined;

export function activeSwaps(files: FileReader): Map<string, Record<string, string | undefined>> {
  const rows = linesOf(files.read('/proc/swaps')?.toString() ?? '')
    .slice(1)
    .map((line) => line.split(/\s+/));
  return new Map(
    rows.map(([name = '', type, size, used, priority]) => [unescapeMountField(name), { type, size, used, priority }]),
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
  const backingFile = files.read(`/sys/block/${basename(found)}/loop/backing_file`)?.toString();
  const isUnknown = (path: string): boolean => path.startsWith('/dev/') && files.status(path) === undefined;
  if ([found, backingFile?.trim()].includes(wanted) || isUnknown(wanted) || isUnknown(found)) return true;
  return REWRITES_SOURCE.test(mount.fstype) || (mount.fstype === 'btrfs' && shareBtrfs(files, [wanted, found]));
}

/** By mount point, what /proc/self/mountinfo and the links in /dev/disk add to `activeMounts`. */
export function mountDetails(files: FileReader): Map<string, LooseRecord> {
  const tagOf = (kind: string, device: string): string | null => {
    const folder = `/dev/disk/by-${kind}`;
    const tags = isDirectory(files, folder) ? files.list(folder) : [];
    return tags.find((tag) => files.realPath(`${folder}/${tag}`) === realDevice(files, device)) ?? null;
  };
  const details = linesOf(files.read('/proc/self/mountinfo')?.toString() ?? '').map((line) => {
    const [own = [], shared = []] = line.split(' - ').map((part) => part.split(' ').map(unescapeMountField));
    const [mountid, parentid, numbers = '', root, name = '', opts = ''] = own;
    const [[major, minor], [fstype, device = '', superopts = '']] = [numbers.split(':'), shared];
    const tags = { alt_device: device, device_uuid: tagOf('uuid', device), device_label: tagOf('label', device) };
    const options = { opts: splitOptions(opts), superopts: splitOptions(superopts) };
    return [name, { mountid, parentid, major, minor, root, fstype, device, ...options, ...tags }] as const;
  });
  return new Map(details);
}
