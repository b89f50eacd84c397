import { arg, argsInOrder, defineState, planned, type ReadContext, refused, settled } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { deviceArg, signaturesOn } from '../disk/devices.ts';
import { missingProgram } from '../missing-program.ts';
import * as commands from './commands.ts';
import { display, hasGroup, logicalVolume, physicalVolume, type Row } from './reports.ts';

const { lvm, forceArg: force } = commands;

const lacksLvm = ({ host }: ReadContext) => missingProgram(host, 'lvm');

const creation = (subject: string) => ({
  would: `${subject} is set to be created`,
  did: `Created ${subject}`,
  preview: {},
});
const removal = (subject: string, removed: string | true) => ({
  would: `${subject} is set to be removed`,
  did: `Removed ${subject}`,
  changes: { removed },
  preview: {},
});

/** Fails if the device is to become a physical volume and holds something else. */
async function lookAtDevice(device: string, context: ReadContext, isForced?: boolean) {
  const unmet = lacksLvm(context) ?? (context.host.files.status(device) ? undefined : `${device} does not exist`);
  const volume = unmet ? undefined : await physicalVolume(context, device);
  if (!unmet && !volume && isForced !== undefined) await commands.requireBlank(context, device, isForced);
  return { device, volume, unmet };
}

const pv_present = defineState({
  doc:
    'Makes a physical volume of a device that holds nothing.\n\n' +
    'A device that holds a file system, a partition table or the like needs `force`. Even then, the state ' +
    "fails if the device cannot be read, if LVM cannot list its volumes, or if LVM's filters hide this one.",
  examples: ['/dev/sdb:\n  lvm.pv_present: []'],
  undoable: 'no',
  args: z.object({ name: deviceArg, force, ...commands.pvOptions.shape }),
  inspect: (args, context) => lookAtDevice(args.name, context, args.force),
  plan(args, { volume, unmet }) {
    if (volume) return settled(`Physical Volume ${args.name} already present`);
    const create = lvm('pvcreate', args.force, ...commands.pvOptions.wordsOf(args), args.name);
    return planned([create], { ...creation(`Physical Volume ${args.name}`), changes: { created: true }, unmet });
  },
});

const pv_absent = defineState({
  doc: 'Removes the label of a physical volume that belongs to no group.',
  examples: ['/dev/sdb:\n  lvm.pv_absent: []'],
  undoable: 'no',
  args: z.object({ name: deviceArg }),
  inspect: ({ name }, context) => physicalVolume(context, name),
  plan: ({ name }, volume) =>
    volume
      ? planned([lvm('pvremove', false, name)], removal(`Physical Volume ${name}`, true))
      : settled(`Physical Volume ${name} does not exist`),
});

const vg_present = defineState({
  doc:
    'Creates a volume group, or adds physical volumes to it. None is ever taken out.\n\n' +
    'Devices are checked as in `lvm.pv_present`. Options such as `physicalextentsize` are only used at ' +
    'creation.',
  examples: ['data:\n  lvm.vg_present:\n    - devices: [/dev/sdb, /dev/sdc]'],
  undoable: 'no',
  args: z.object({
    name: commands.groupArg,
    devices: commands.devicesArg.default([]).describe('Its physical volumes.'),
    force,
    ...commands.vgOptions.shape,
  }),
  async inspect(args, context) {
    const exists = !lacksLvm(context) && (await hasGroup(context, args.name));
    const devices = [];
    for (const device of args.devices)
      devices.push(await lookAtDevice(device, context, exists ? undefined : args.force));
    return { exists, devices };
  },
  plan(args, { exists, devices }) {
    const subject = `Volume Group ${args.name}`;
    const taken = devices.find(({ volume }) => volume?.vg_name && volume.vg_name !== args.name);
    if (taken) return refused(`${taken.device} is part of ${taken.volume?.vg_name}`);
    if (!exists) {
      if (devices.length === 0) return refused(`${subject} needs 'devices' to be created`);
      const create = lvm('vgcreate', args.force, ...commands.vgOptions.wordsOf(args), args.name, ...args.devices);
      return planned([create], { ...creation(subject), unmet: devices.find(({ unmet }) => unmet)?.unmet });
    }
    const members = devices.filter(({ volume }) => volume?.vg_name);
    const did = [
      `${subject} already present`,
      ...members.map(({ device }) => `${device} is part of Volume Group`),
    ].join('\n');
    const joining = devices.filter((one) => !members.includes(one));
    const absent = joining.find(({ volume }) => !volume);
    const steps = joining.map(({ device }) => ({
      ...lvm('vgextend', false, args.name, device),
      changes: { [device]: `added to ${args.name}` },
    }));
    const would = steps.length > 0 ? `${subject} is set to be extended` : did;
    return { steps, would, did, unmet: absent && `${did}\npv ${absent.device} is not present` };
  },
  async conclude({ name }, context, { exists }) {
    const output = { 'Output from vgcreate': `Volume group "${name}" successfully created` };
    return exists ? {} : { changes: { created: { ...(await display(context, 'vg', name)), ...output } } };
  },
});

const vg_absent = defineState({
  doc: 'Removes a volume group with all its logical volumes and their data, unless they are in use.',
  examples: ['old:\n  lvm.vg_absent: []'],
  undoable: 'no',
  args: z.object({ name: commands.groupArg }),
  inspect: ({ name }, context) => hasGroup(context, name),
  plan: ({ name }, exists) =>
    exists
      ? planned(
          [lvm('vgremove', true, name)],
          removal(`Volume Group ${name}`, `Volume group "${name}" successfully removed`),
        )
      : settled(`Volume Group ${name} already absent`),
});

const volumeArgs = argsInOrder('name vgname size extents snapshot pv thinvolume thinpool force resizefs', {
  ...commands.volumeArgs,
  name: commands.nameArg.describe('The volume or, with `snapshot`, the origin.'),
  snapshot: commands.volumeArgs.snapshot.describe(
    'The name of a snapshot of `name`, which is the volume that is meant.',
  ),
  force: force.describe('Allow shrinking, and wiping what an earlier volume left in its place.'),
  resizefs: arg.flag.default(false).describe('Resize its file system with it.'),
});
type VolumeArgs = z.output<typeof volumeArgs>;

const volumeOf = ({ vgname, name, snapshot }: VolumeArgs) => ({
  group: vgname.replace(/\/.*/, ''),
  own: snapshot ?? name,
});

/** In extents. LVM rounds a size up to whole extents on each stripe. A share is only used at creation. */
function growthOf({ size, extents }: commands.Amount, row: Row<'lv'>): number {
  const [extent, stripes] = [Number(row.vg_extent_size), Number(row.data_stripes) || 1];
  const wanted = size === undefined ? Number(extents) : Math.ceil(commands.bytesOf(size) / extent);
  const growth = wanted - Number(row.lv_size) / extent;
  return Number.isNaN(growth) || (growth <= 0 && growth > -stripes) ? 0 : growth;
}

const lv_present = defineState({
  doc:
    'Creates or resizes a logical volume.\n\n' +
    'Shrinking needs `force`. If the volume has a file system or is not active, it needs `resizefs` too.\n\n' +
    'A `size` counts as right if LVM would round it up to what the volume has. A share such as `100%FREE`, ' +
    'and options such as `stripes`, are only used at creation.\n\n' +
    'Active volumes, snapshots, thin pools and `resizefs` are tested only as far as the commands that are ' +
    'planned.',
  examples: ['www:\n  lvm.lv_present:\n    - vgname: data\n    - size: 10G\n    - resizefs: True'],
  undoable: 'no',
  args: volumeArgs,
  async inspect(args, context) {
    const { group, own } = volumeOf(args);
    const lacks =
      lacksLvm(context) ?? ((await hasGroup(context, group)) ? undefined : `Volume Group ${group} does not exist`);
    const row = lacks ? undefined : await logicalVolume(context, group, own);
    if (row && growthOf(args, row) < 0 && args.force && !args.resizefs) {
      const found = await signaturesOn(context.host, `/dev/${group}/${own}`);
      if (found.length > 0)
        throw new UserError(`Reducing ${own} would destroy what it holds (${found.join(', ')}). Give resizefs: True.`);
    }
    return { row, unmet: lacks };
  },
  plan(args, { row, unmet }) {
    const { group, own } = volumeOf(args);
    const [subject, path] = [`Logical Volume ${own}`, `/dev/${group}/${own}`];
    if (!row)
      return planned([commands.createVolume(own, args.snapshot && args.name, args)], { ...creation(subject), unmet });
    if (args.size && args.extents) return refused('Only one of extents or size can be specified.');
    if (args.extents?.includes('%')) return settled(`${subject} already present, ${args.extents} won't be resized.`);
    const growth = growthOf(args, row);
    if (growth === 0) return settled(`${subject} already present`);
    if (growth < 0 && !args.force) return refused("To reduce a Logical Volume option 'force' must be True.");
    return planned([commands.resizeVolume(path, args, 'lvresize', growth > 0 ? args.pv : [])], {
      would: `${subject} is set to be resized`,
      did: `Resized ${subject}`,
      changes: { resized: { 'Output from lvresize': `Logical volume "${path}" successfully resized.` } },
      preview: {},
    });
  },
  async conclude(args, context, { row }) {
    const { group, own } = volumeOf(args);
    const output = { 'Output from lvcreate': `Logical volume "${own}" created.` };
    return row ? {} : { changes: { created: { ...(await display(context, 'lv', `${group}/${own}`)), ...output } } };
  },
});

const lv_absent = defineState({
  doc: 'Removes a logical volume and its data, unless it is in use.',
  examples: ['scratch:\n  lvm.lv_absent:\n    - vgname: data'],
  undoable: 'no',
  args: z.object({ name: commands.nameArg.describe('The volume.'), vgname: commands.groupArg }),
  inspect: ({ name, vgname }, context) => logicalVolume(context, vgname, name),
  plan: ({ name, vgname }, row) =>
    row
      ? planned(
          [lvm('lvremove', true, `${vgname}/${name}`)],
          removal(`Logical Volume ${name}`, `Logical volume "${name}" successfully removed`),
        )
      : settled(`Logical Volume ${name} already absent`),
});

export const states = { pv_present, pv_absent, vg_present, vg_absent, lv_present, lv_absent };
