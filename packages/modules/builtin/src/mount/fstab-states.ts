import {
  arg,
  argsInOrder,
  changesFile,
  defineState,
  linesOf,
  type Plan,
  queryOrFail,
  type ReadOnlyHost,
  readTextFile,
  settled,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { applyMountStep as apply, type MountStep } from './actions.ts';
import { mountAt } from './active.ts';
import * as fstab from './fstab.ts';
import { optionsForFstab } from './passwords.ts';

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

async function listedDevice(
  { commands }: ReadOnlyHost,
  { name, mount_by }: z.output<typeof entryArgs>,
): Promise<string> {
  const tag = mount_by?.toUpperCase();
  if (tag === undefined || name.startsWith(tag === 'DEVICE' ? '/' : `${tag}=`)) return name;
  const output = tag === 'DEVICE' ? ['-o', 'device'] : ['-o', 'value', '-s', tag];
  const argv = ['blkid', ...output, ...(name.startsWith('/') ? [name] : ['-t', name])];
  const [found, ...others] = linesOf(await queryOrFail(commands, argv, { allow: [2] }));
  if (found === undefined || others.length > 0)
    throw new UserError(`Device ${name} cannot be converted to ${mount_by}`);
  return tag === 'DEVICE' ? found : `${tag}=${found}`;
}

export const fstabPresent = defineState({
  doc: 'Keeps an entry in fstab, and mounts it when the entry changes.',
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
    const mount = { device: await listedDevice(host, args), name: args.fs_file, fstype: args.fs_vfstype };
    const { opts, file: privateFile } = optionsForFstab(context, { ...mount, opts: args.fs_mntops });
    const entry = { ...mount, opts, dump: args.fs_freq, pass_num: args.fs_passno };
    return {
      entry,
      privateFile,
      file: readTextFile(host.files, args.config),
      active: mountAt(host.files, args.fs_file),
    };
  },
  plan(args, { entry, privateFile, file, active }): Plan<MountStep> {
    const { outcome, rewrite } = fstab.setEntry(file, entry, args.match_on);
    const say = (words: string): string => `${args.fs_file} entry ${words} in ${args.config}.`;
    if (outcome === 'present' ? !privateFile : outcome === 'change' && args.not_change) {
      return { steps: [], would: say('is already'), did: say('was already') };
    }
    const mounts = args.mount && !active && entry.fstype !== 'swap';
    const steps = [
      { privateFile, mount: mounts ? entry : undefined, rewrite, changes: { persist: outcome }, preview: {} },
    ];
    return outcome === 'new'
      ? { steps, would: say('will be written'), did: say('added') }
      : { steps, would: say('will be updated'), did: say('updated') };
  },
  apply,
});

export const fstabAbsent = defineState({
  doc: 'Removes an entry from fstab.',
  args: entryArgs,
  inspect: async (args, { host }) => ({
    device: await listedDevice(host, args),
    file: readTextFile(host.files, args.config),
  }),
  plan(args, { device, file }): Plan<MountStep> {
    const rewrite = fstab.withoutEntry(file, args.fs_file, device);
    const say = (words: string): string => `${args.fs_file} entry ${words} ${args.config}.`;
    if (!changesFile(rewrite)) return settled(say('is already missing in'));
    return {
      steps: [{ rewrite, changes: { persist: 'removed' }, preview: {} }],
      would: say('will be removed from'),
      did: say('removed from'),
    };
  },
  apply,
});
