import { type FileReader, systemFolder, systemHas, systemText } from '@saltern/kit';
import { append, type LooseRecord } from '@saltern/values';

const hasProgram = (files: FileReader, name: string): boolean =>
  ['/usr/sbin', '/sbin'].some((folder) => systemHas(files, `${folder}/${name}`));

/** From the copy of its metadata that LVM writes at each change, and from what is active. `lvs` would slow every call. */
function volumesOf(files: FileReader, devices: readonly string[]): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const group of systemFolder(files, '/etc/lvm/backup').filter((name) => !name.startsWith('.'))) {
    const volumes = systemText(files, `/etc/lvm/backup/${group}`)?.split('\tlogical_volumes {')[1] ?? '';
    const visible = volumes.matchAll(/^\t\t(\S+) \{[^{}]*?status = \[[^\]]*"VISIBLE"/gm);
    groups.set(
      group,
      Array.from(visible, ([, name = '']) => name),
    );
  }
  for (const device of devices.filter((name) => name.startsWith('dm-'))) {
    // The id of a volume that LVM hides has a suffix.
    if (!/^LVM-\w+$/.test(systemText(files, `/sys/block/${device}/dm/uuid`) ?? '')) continue;
    const words = systemText(files, `/sys/block/${device}/dm/name`)?.match(/(?:[^-]|--)+/g) ?? [];
    const [group = '', name = ''] = words.map((word) => word.replaceAll('--', '-'));
    if (!groups.get(group)?.includes(name)) append(groups, group, name);
  }
  for (const names of groups.values()) names.sort();
  return groups;
}

export function storageGrains(files: FileReader): LooseRecord {
  const devices = systemFolder(files, '/sys/block');
  const disks = devices.filter((name) => !/^(loop|ram|zram|dm-|md|nbd)/.test(name));
  const spins = (name: string): boolean => systemText(files, `/sys/block/${name}/queue/rotational`) !== '0';
  const raids = systemText(files, '/proc/mdstat');
  const hasZfs = hasProgram(files, 'zpool');
  return {
    disks,
    ssds: disks.filter((name) => !spins(name)),
    mdadm: raids === undefined ? undefined : (raids.match(/^md\S*(?= : )/gm) ?? []).sort(),
    lvm: hasProgram(files, 'lvm') ? volumesOf(files, devices) : undefined,
    zfs_support: hasZfs,
    zfs_feature_flags: hasZfs && !hasProgram(files, 'zfs-fuse'),
  };
}
