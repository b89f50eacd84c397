import {
  arg,
  argsInOrder,
  type Context,
  colonFields,
  defineFunction,
  defineStepFunction,
  perform,
  wordArg,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import * as commands from './commands.ts';
import { display, physicalVolume } from './reports.ts';

const { lvm, groupArg: vgname, forceArg: force } = commands;
const devices = commands.devicesArg.refine((all) => all.length > 0, 'must name a device').describe('The devices.');
const lvname = commands.nameArg.describe('The logical volume.');
const quiet = arg.flag.default(false).describe('Has no effect.');
const only = arg.text.default('').describe('Only this one.');
const override = arg.flag.default(true).describe('Pass over a device for which there is nothing to do.');
const confirmed = force.default(true).describe("Answer yes to LVM's questions.");

/** `lvm version` fails without device-mapper, and still tells the rest. */
const versions = async ({ host }: Context) => colonFields((await host.commands.query(['lvm', 'version'])).stdout);

/** Those of the devices that are physical volumes or, without `isVolume`, that are none. */
async function those(args: { devices: string[]; override: boolean }, isVolume: boolean, context: Context) {
  const chosen: string[] = [];
  for (const device of args.devices) {
    if (Boolean(await physicalVolume(context, device)) === isVolume) chosen.push(device);
    else if (!args.override) throw new UserError(`${device} is ${isVolume ? 'not' : 'already'} a physical volume`);
  }
  return chosen;
}

async function requireUsable(args: { devices: string[]; force: boolean }, context: Context): Promise<void> {
  for (const device of await those({ ...args, override: true }, false, context))
    await commands.requireBlank(context, device, args.force);
}

const onVolumes = (command: string, doc: string) =>
  defineStepFunction({
    doc,
    args: z.object({ devices, override, force: confirmed }),
    steps: async (args, context) =>
      (await those(args, true, context)).map((device) => lvm(command, args.force, device)),
  });

const resizer = (command: string, doc: string, did: string) =>
  defineFunction({
    doc,
    examples: [`salt 'db1' lvm.${command} +10G /dev/data/www resizefs=True`],
    args: z.object({
      size: arg.text.optional().describe('The new size, or with a sign the difference.'),
      lvpath: wordArg.describe('The volume, as /dev/GROUP/NAME.'),
      extents: arg.text.optional().describe('The same in extents.'),
      force,
      resizefs: arg.flag.default(false).describe('Resize its file system with it.'),
    }),
    async run(args, context) {
      // lvresize shrinks a volume that is not active without asking.
      const chosen = args.force || args.resizefs ? command : 'lvextend';
      await perform(context, [commands.resizeVolume(args.lvpath, args, chosen)]);
      return { [`Output from ${command}`]: `Logical volume "${args.lvpath}" successfully ${did}.` };
    },
  });

export const functions = {
  version: defineFunction({
    doc: 'The version of LVM.',
    run: async (_, context) => (await versions(context)).get('LVM version'),
  }),
  fullversion: defineFunction({
    doc: 'The versions of LVM, its library and its driver.',
    run: async (_, context) => Object.fromEntries(await versions(context)),
  }),
  pvdisplay: defineFunction({
    doc: 'The physical volumes, by device.',
    examples: ["salt '*' lvm.pvdisplay"],
    args: z.object({ pvname: only, real: arg.flag.default(false).describe('List each by its real path.'), quiet }),
    async run({ pvname, real }, context) {
      const all = await display(context, 'pv', pvname);
      if (!real) return all;
      const resolved = Object.entries(all).map(([device, row]) => [context.host.files.realPath(device), row] as const);
      return Object.fromEntries(resolved.map(([path, row]) => [path, { ...row, 'Real Physical Volume Device': path }]));
    },
  }),
  vgdisplay: defineFunction({
    doc: 'The volume groups, by name.',
    examples: ['salt db1 lvm.vgdisplay'],
    args: z.object({ vgname: only, quiet }),
    run: (args, context) => display(context, 'vg', args.vgname),
  }),
  lvdisplay: defineFunction({
    doc: 'The logical volumes, by path.',
    examples: ['salt db1 lvm.lvdisplay data'],
    args: z.object({ lvname: only, quiet }),
    run: (args, context) => display(context, 'lv', args.lvname),
  }),
  pvcreate: defineStepFunction({
    doc: 'Makes physical volumes of devices that hold nothing.',
    examples: ['salt db1 lvm.pvcreate /dev/sdb'],
    args: z.object({ devices, override, force, ...commands.pvOptions.shape }),
    async steps(args, context) {
      await requireUsable(args, context);
      const options = commands.pvOptions.wordsOf(args);
      return (await those(args, false, context)).map((device) => lvm('pvcreate', args.force, ...options, device));
    },
  }),
  pvremove: onVolumes('pvremove', 'Removes the labels of physical volumes.'),
  pvresize: onVolumes('pvresize', 'Fits physical volumes to their devices.'),
  vgcreate: defineFunction({
    doc: 'Creates a volume group.',
    examples: ['salt db1 lvm.vgcreate data /dev/sdb'],
    args: z.object({ vgname, devices, force, ...commands.vgOptions.shape }),
    async run(args, context) {
      await requireUsable(args, context);
      await perform(context, [
        lvm('vgcreate', args.force, ...commands.vgOptions.wordsOf(args), args.vgname, ...args.devices),
      ]);
      const output = `Volume group "${args.vgname}" successfully created`;
      return { ...(await display(context, 'vg', args.vgname)), 'Output from vgcreate': output };
    },
  }),
  vgextend: defineFunction({
    doc: 'Adds devices to a volume group.',
    examples: ['salt db1 lvm.vgextend data /dev/sdc'],
    args: z.object({ vgname, devices, force }),
    async run(args, context) {
      await requireUsable(args, context);
      await perform(context, [lvm('vgextend', args.force, args.vgname, ...args.devices)]);
      return { 'Output from vgextend': `Volume group "${args.vgname}" successfully extended` };
    },
  }),
  vgremove: defineFunction({
    doc: 'Removes a volume group with its logical volumes.',
    args: z.object({ vgname, force: confirmed }),
    run: (args, context) =>
      perform(context, [lvm('vgremove', args.force, args.vgname)]).then(
        () => `Volume group "${args.vgname}" successfully removed`,
      ),
  }),
  lvcreate: defineFunction({
    doc: 'Creates a logical volume.',
    examples: ['salt db1 lvm.lvcreate www data size=10G'],
    args: argsInOrder('lvname', {
      ...commands.volumeArgs,
      lvname,
      snapshot: commands.volumeArgs.snapshot.describe('The volume of which it is a snapshot.'),
    }),
    async run(args, context) {
      await perform(context, [commands.createVolume(args.lvname, args.snapshot, args)]);
      const shown = await display(context, 'lv', `${args.vgname.replace(/\/.*/, '')}/${args.lvname}`);
      return { ...shown, 'Output from lvcreate': `Logical volume "${args.lvname}" created.` };
    },
  }),
  lvremove: defineFunction({
    doc: 'Removes a logical volume.',
    examples: ['salt db1 lvm.lvremove www data'],
    args: z.object({ lvname, vgname, force: confirmed }),
    async run(args, context) {
      await perform(context, [lvm('lvremove', args.force, `${args.vgname}/${args.lvname}`)]);
      return `Logical volume "${args.lvname}" successfully removed`;
    },
  }),
  lvresize: resizer('lvresize', 'Resizes a logical volume. Shrinking takes `force` or `resizefs`.', 'resized'),
  lvextend: resizer('lvextend', 'Grows a logical volume.', 'extended'),
};
