import {
  arg,
  argsInOrder,
  defineState,
  linesOf,
  planned,
  queryOrFail,
  type ReadOnlyHost,
  readTextFile,
  settled,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { mountAt } from './active.ts';
import * as fstab from './fstab.ts';
import { optionsForFstab } from './passwords.ts';
import { mountReversal } from './reversal.ts';
import { mount } from './steps.ts';

const { configArg: config, matchOnArg: match_on } = fstab;

const entryArgs = z.object({
  name: fstab.fieldArg.describe('The device.'),
  fs_file: fstab.fieldArg.describe('The mount point, or `none` or `swap`.'),
  mount_by: z
    .enum(['device', 'label', 'uuid', 'partlabel', 'partuuid'], 'must be device, label, uuid, partlabel or partuuid')
    .optional()
    .describe('How fstab names the device.'),
  config,
});

async function listedDevice({ commands }: ReadOnlyHost, { name, mount_by }: z.output<typeof entryArgs>) {
  const tag = mount_by?.toUpperCase();
  if (tag === undefined || name.startsWith(tag === 'DEVICE' ? '/' : `${tag}=`)) return name;
  const output = tag === 'DEVICE' ? ['-o', 'device'] : ['-o', 'value', '-s', tag];
  const argv = ['blkid', ...output, ...(name.startsWith('/') ? [name] : ['-t', name])];
  const [found, ...others] = linesOf(await queryOrFail(commands, argv, { allow: [2] }));
  if (found === undefined || others.length > 0)
    throw new UserError(`Device ${name} cannot be converted to ${mount_by}`);
  return tag === 'DEVICE' ? found : `${tag}=${found}`;
}

const fstab_present = defineState({
  doc: 'Keeps an entry in fstab, and mounts it when the entry changes.',
  examples: ['/dev/sdb1:\n  mount.fstab_present:\n    - fs_file: /srv\n    - fs_vfstype: ext4'],
  reversal: mountReversal(({ fs_file }: { fs_file: string }) => ({ name: fs_file })),
  args: argsInOrder('name fs_file fs_vfstype fs_mntops fs_freq fs_passno mount_by config', {
    ...entryArgs.shape,
    fs_vfstype: fstab.fieldArg.describe('The type of the file system.'),
    fs_mntops: fstab.optionsArg,
    fs_freq: fstab.dumpArg,
    fs_passno: fstab.passNumberArg,
    mount: arg.flag.default(true).describe('Mount it too.'),
    match_on,
    not_change: arg.flag.default(false).describe('Leave an entry that exists as it is.'),
    fs_mount: arg.ignored(true),
  }),
  async inspect(args, context) {
    const { host } = context;
    const wanted = { device: await listedDevice(host, args), name: args.fs_file, fstype: args.fs_vfstype };
    const { opts, hiding } = optionsForFstab(context, { ...wanted, opts: args.fs_mntops });
    const entry = { ...wanted, opts, dump: args.fs_freq, pass_num: args.fs_passno };
    return { entry, hiding, file: readTextFile(host.files, args.config), active: mountAt(host.files, args.fs_file) };
  },
  plan(args, { entry, hiding, file, active }) {
    const { outcome, edit } = fstab.setEntry(file, entry, args.match_on);
    const say = (words: string): string => `${args.fs_file} entry ${words} in ${args.config}.`;
    if (outcome === 'present' ? hiding.length === 0 : outcome === 'change' && args.not_change) {
      return { steps: [], would: say('is already'), did: say('was already') };
    }
    const [would, did] =
      outcome === 'new' ? [say('will be written'), say('added')] : [say('will be updated'), say('updated')];
    const mounting = args.mount && !active && entry.fstype !== 'swap' && mount(entry);
    return planned([...hiding, mounting, edit], { would, did, changes: { persist: outcome }, preview: {} });
  },
});

const fstab_absent = defineState({
  doc: 'Removes an entry from fstab.',
  examples: ['/dev/sdb1:\n  mount.fstab_absent:\n    - fs_file: /srv'],
  undoable: 'yes',
  args: entryArgs,
  inspect: async (args, { host }) => ({
    device: await listedDevice(host, args),
    file: readTextFile(host.files, args.config),
  }),
  plan(args, { device, file }) {
    const edit = fstab.removeEntry(file, args.fs_file, device);
    const say = (words: string): string => `${args.fs_file} entry ${words} ${args.config}.`;
    if (!edit) return settled(say('is already missing in'));
    const words = { would: say('will be removed from'), did: say('removed from') };
    return planned([edit], { ...words, changes: { persist: 'removed' }, preview: {} });
  },
});

export const states = { fstab_present, fstab_absent };
