import { dirname } from 'node:path';
import { arg, defineFunction, defineStepFunction, type FileReader, perform, readTextFile, step } from '@saltern/kit';
import type { Loose } from '@saltern/values';
import * as z from 'zod';
import { activeMounts, activeSwaps, mountAt, mountDetails, realDevice } from './active.ts';
import * as fstab from './fstab.ts';
import { optionsForFstab } from './passwords.ts';
import { mount, remount } from './steps.ts';

const { mountPointArg: name, configArg: config, optionsArg: opts, userArg: user } = fstab;
const device = fstab.fieldArg.describe('What is mounted.');
const util = arg.unsupported('only mount and umount are used', 'mount');
const mountArgs = z.object({
  name,
  device,
  mkmnt: arg.flag.default(false).describe('Create the mount point.'),
  fstype: arg.text.default('').describe('The type of the file system, which `mount` guesses by default.'),
  opts,
  user,
});

const pathArgs = z.object({ path: arg.text.describe('Any path.') });
const swapArg = fstab.fieldArg.describe('The swap device or file.');

function mountPointOf(files: FileReader, path: string): string {
  const mounts = activeMounts(files);
  let point = files.realPath(path, 'any');
  while (point !== '/' && !mounts.has(point)) point = dirname(point);
  return point;
}

export const functions = {
  active: defineFunction({
    doc: 'The device, type and options of each mount point.',
    examples: ["salt '*' mount.active"],
    args: z.object({
      extended: arg.flag.default(false).describe('Add ids, the root, and the options of the file system itself.'),
    }),
    run: ({ extended }, { host }) => Object.fromEntries<Loose>((extended ? mountDetails : activeMounts)(host.files)),
  }),
  is_mounted: defineFunction({
    doc: 'Whether something is mounted at a path.',
    examples: ['salt web1 mount.is_mounted /srv'],
    args: z.object({ name }),
    run: (args, { host }) => mountAt(host.files, args.name) !== undefined,
  }),
  swaps: defineFunction({
    doc: 'The swap areas that are on.',
    examples: ['salt web1 mount.swaps'],
    run: (_, { host }) => Object.fromEntries(activeSwaps(host.files)),
  }),
  swapon: defineFunction({
    doc: 'Turns a swap area on. Returns its `stats`, and whether it is `new`.',
    args: z.object({ name: swapArg, priority: arg.count.optional().describe('Higher ones are used first.') }),
    async run({ name: area, priority }, context) {
      const { files } = context.host;
      const path = realDevice(files, area);
      const isNew = !activeSwaps(files).has(path);
      const options = priority === undefined ? [] : [`--priority=${priority}`];
      if (isNew) await perform(context, [step.run(['swapon', ...options, '--', path])]);
      return { stats: activeSwaps(files).get(path), new: isNew };
    },
  }),
  swapoff: defineFunction({
    doc: 'Turns a swap area off. Returns None if it was not on.',
    args: z.object({ name: swapArg }),
    run(args, context) {
      const path = realDevice(context.host.files, args.name);
      if (!activeSwaps(context.host.files).has(path)) return null;
      return perform(context, [step.run(['swapoff', '--', path])]).then(() => true);
    },
  }),
  get_mount_from_path: defineFunction({
    doc: 'The mount point under which a path lies.',
    args: pathArgs,
    run: ({ path }, { host }) => mountPointOf(host.files, path),
  }),
  get_device_from_path: defineFunction({
    doc: 'The device on which a path lies.',
    args: pathArgs,
    run: ({ path }, { host }) => activeMounts(host.files).get(mountPointOf(host.files, path))?.device ?? null,
  }),
  fstab: defineFunction({
    doc: 'The entries of fstab, by mount point.',
    examples: ['salt web1 mount.fstab'],
    args: z.object({ config }),
    run(args, { host }) {
      const entries = fstab.entriesIn(readTextFile(host.files, args.config));
      const described = ({ name: point, pass_num, ...rest }: fstab.FstabEntry) =>
        [point, { ...rest, opts: rest.opts.split(','), pass: pass_num }] as const;
      return Object.fromEntries(entries.map(described));
    },
  }),
  mount: defineStepFunction({
    doc: 'Mounts a file system.',
    examples: ["salt '*' mount.mount /srv /dev/sdb1 mkmnt=True"],
    args: mountArgs.extend({
      device: device.optional().describe('What is mounted; by default what fstab lists there.'),
      util,
    }),
    steps: (args) => [mount(args, { makesFolder: args.mkmnt })],
  }),
  remount: defineStepFunction({
    doc: 'Mounts a file system again with these options, or for the first time.',
    examples: ['salt web1 mount.remount /srv /dev/sdb1 opts=ro'],
    args: mountArgs,
    steps: (args, { host }) => [
      mountAt(host.files, args.name) ? remount(args) : mount(args, { makesFolder: args.mkmnt }),
    ],
  }),
  umount: defineFunction({
    doc: 'Unmounts a file system.',
    examples: ['salt web1 mount.umount /srv'],
    args: z.object({
      name,
      device: device.optional().describe('Unmount this device, wherever it was mounted last.'),
      user,
      util,
      lazy: arg.flag.default(false).describe('Detach it now, and let go of it once nothing uses it.'),
    }),
    run(args, context) {
      const { files } = context.host;
      if (!mountAt(files, args.name)) return `${args.name} does not have anything mounted`;
      const target = args.device === undefined ? files.realPath(args.name) : realDevice(files, args.device);
      const umount = step.run(['umount', ...(args.lazy ? ['-l'] : []), '--', target], { user: args.user });
      return perform(context, [umount]).then(() => true);
    },
  }),
  set_fstab: defineFunction({
    doc: 'Sets an entry in fstab. Returns `new`, `change` or `present`.',
    examples: ['salt web1 mount.set_fstab /srv /dev/sdb1 ext4 opts=noatime'],
    args: z.object({
      name: fstab.fieldArg.describe('The mount point.'),
      device,
      fstype: fstab.fieldArg.describe('The type of the file system.'),
      opts,
      dump: fstab.dumpArg,
      pass_num: fstab.passNumberArg,
      config,
      test: arg.flag.default(false).describe('Only tell what would be done.'),
      match_on: fstab.matchOnArg,
      not_change: arg.flag.default(false).describe('Leave an entry that exists as it is.'),
    }),
    async run(args, context) {
      const { opts: listed, hiding } = optionsForFstab(context, args);
      const file = readTextFile(context.host.files, args.config);
      const { outcome, edit } = fstab.setEntry(file, { ...args, opts: listed }, args.match_on);
      if (outcome === 'change' && args.not_change) return 'present';
      if (!args.test) await perform(context, [...hiding, edit]);
      return outcome;
    },
  }),
  rm_fstab: defineStepFunction({
    doc: 'Removes an entry from fstab.',
    examples: ['salt web1 mount.rm_fstab /srv /dev/sdb1'],
    args: z.object({ name: fstab.fieldArg.describe('The mount point.'), device, config }),
    steps: (args, { host }) => [fstab.removeEntry(readTextFile(host.files, args.config), args.name, args.device)],
  }),
};
