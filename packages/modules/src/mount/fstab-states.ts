import { arg, defineState, type Plan, settled } from '@saltern/engine';
import * as z from 'zod';
import { changesFile, readTextFile } from '../file/edit/text-file.ts';
import { applyMountStep as apply, type MountStep, mountCommand } from './actions.ts';
import { mountAt } from './active.ts';
import * as fstab from './fstab.ts';

const { configArg: config, matchOnArg: match_on } = fstab;

const entryArgs = z.object({
  name: fstab.fieldArg.describe('The device.'),
  fs_file: fstab.fieldArg.describe('The mount point, or `none` or `swap`.'),
  config,
});

export const fstabPresent = defineState({
  doc: 'Keeps an entry in fstab, and mounts it when the entry changes.',
  args: entryArgs.extend({
    fs_vfstype: fstab.fieldArg.describe('The type of the file system.'),
    fs_mntops: fstab.optionsArg,
    fs_freq: fstab.dumpArg,
    fs_passno: fstab.passNumberArg,
    mount: arg.flag.default(true).describe('Mount it too.'),
    match_on,
    not_change: arg.flag.default(false).describe('Leave an entry that exists as it is.'),
  }),
  inspect: (args, { host }) => ({
    file: readTextFile(host.files, args.config),
    active: mountAt(host.files, args.fs_file),
  }),
  plan(args, { file, active }): Plan<MountStep> {
    const entry = {
      device: args.name,
      name: args.fs_file,
      fstype: args.fs_vfstype,
      opts: args.fs_mntops,
      dump: args.fs_freq,
      pass_num: args.fs_passno,
    };
    const { outcome, rewrite } = fstab.setEntry(file, entry, args.match_on);
    const say = (words: string): string => `${args.fs_file} entry ${words} in ${args.config}.`;
    if (outcome === 'present' || (outcome === 'change' && args.not_change)) {
      return { steps: [], would: say('is already'), did: say('was already') };
    }
    const mounts = args.mount && !active && entry.fstype !== 'swap';
    const steps = [
      { commands: mounts ? [mountCommand(entry)] : [], rewrite, changes: { persist: outcome }, preview: {} },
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
  inspect: (args, { host }) => readTextFile(host.files, args.config),
  plan(args, file): Plan<MountStep> {
    const rewrite = fstab.withoutEntry(file, args.fs_file, args.name);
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
