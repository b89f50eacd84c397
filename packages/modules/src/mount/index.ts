import { arg, type Context, defineFunction, type Module } from '@saltern/engine';
import * as z from 'zod';
import { changesFile, readTextFile } from '../file/edit/text-file.ts';
import { applyMountStep, type MountStep, mountCommand, remountCommand, unmountCommand } from './actions.ts';
import { activeMounts, activeSwaps, mountAt } from './active.ts';
import * as fstab from './fstab.ts';

export { states } from './states.ts';

const { mountPointArg: name, configArg: config, optionsArg: opts } = fstab;
const device = fstab.fieldArg.describe('What is mounted.');
const user = arg.text.optional().describe('The user that runs the command.');
const mountArgs = z.object({
  name,
  device,
  mkmnt: arg.flag.default(false).describe('Create the mount point.'),
  fstype: arg.text.default('').describe('The type of the file system, which `mount` guesses by default.'),
  opts,
  user,
});

const perform = (context: Context, step: MountStep): Promise<true> => applyMountStep(step, context).then(() => true);

const mountWith = (context: Context, args: z.output<typeof mountArgs>, command: string[]): Promise<true> =>
  perform(context, { folder: args.mkmnt ? args.name : undefined, commands: [command], user: args.user });

export const functions: Module['functions'] = {
  active: defineFunction({
    doc: 'The device, type and options of each mount point.',
    args: z.object({}),
    run: (_, { host }) => Object.fromEntries(activeMounts(host.files)),
  }),
  is_mounted: defineFunction({
    doc: 'Whether something is mounted at a path.',
    args: z.object({ name }),
    run: (args, { host }) => mountAt(host.files, args.name) !== undefined,
  }),
  swaps: defineFunction({
    doc: 'The swap areas that are on.',
    args: z.object({}),
    run: (_, { host }) => Object.fromEntries(activeSwaps(host.files)),
  }),
  fstab: defineFunction({
    doc: 'The entries of fstab, by mount point.',
    args: z.object({ config }),
    run(args, { host }) {
      const entries = readTextFile(host.files, args.config).lines.flatMap(({ text }) => fstab.parseEntry(text) ?? []);
      return Object.fromEntries(
        entries.map(({ name: point, pass_num, ...rest }) => [
          point,
          { ...rest, opts: rest.opts.split(','), pass: pass_num },
        ]),
      );
    },
  }),
  mount: defineFunction({
    doc: 'Mounts a file system.',
    args: mountArgs,
    run: (args, context) => mountWith(context, args, mountCommand(args)),
  }),
  remount: defineFunction({
    doc: 'Mounts a file system again with these options, or for the first time.',
    args: mountArgs,
    run: (args, context) =>
      mountWith(context, args, (mountAt(context.host.files, args.name) ? remountCommand : mountCommand)(args)),
  }),
  umount: defineFunction({
    doc: 'Unmounts a file system.',
    args: z.object({ name, user }),
    run: (args, context) =>
      mountAt(context.host.files, args.name)
        ? perform(context, { commands: [unmountCommand(args.name)], user: args.user })
        : `${args.name} does not have anything mounted`,
  }),
  set_fstab: defineFunction({
    doc: 'Sets an entry in fstab. Returns `new`, `change` or `present`.',
    args: z.object({
      name: fstab.fieldArg.describe('The mount point.'),
      device,
      fstype: fstab.fieldArg.describe('The type of the file system.'),
      opts,
      dump: fstab.dumpArg,
      pass_num: fstab.passNumberArg,
      config,
      match_on: fstab.matchOnArg,
    }),
    async run(args, context) {
      const { outcome, rewrite } = fstab.setEntry(readTextFile(context.host.files, args.config), args, args.match_on);
      await perform(context, { rewrite });
      return outcome;
    },
  }),
  rm_fstab: defineFunction({
    doc: 'Removes an entry from fstab.',
    args: z.object({ name: fstab.fieldArg.describe('The mount point.'), device, config }),
    run(args, context) {
      const rewrite = fstab.withoutEntry(readTextFile(context.host.files, args.config), args.name, args.device);
      return !changesFile(rewrite) || perform(context, { rewrite });
    },
  }),
};
