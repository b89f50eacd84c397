import { arg, defineFunction, defineStepFunction, perform, step } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import * as devices from './devices.ts';

const device = devices.deviceArg;
const FIGURES =
  'getro getsz getss getpbsz getiomin getioopt getalignoff getmaxsect getsize getsize64 getra getfra'.split(' ');

export const functions = {
  format: defineStepFunction({
    doc: 'Makes a file system on a device that holds nothing.',
    examples: ["salt 'db1' disk.format /dev/sdb1 fs_type=xfs"],
    args: z.object({ device, ...devices.formatArgs }),
    async steps(args, { host }) {
      const found = await devices.signaturesOn(host, args.device);
      if (found.length > 0 && !args.force) throw new UserError(devices.wouldDestroy(args.device, found));
      if (!host.commands.which(`mkfs.${args.fs_type}`)) throw new UserError(`Invalid fs_type: ${args.fs_type}`);
      return devices.format(host.files.realPath(args.device), found, args);
    },
  }),
  wipe: defineStepFunction({
    doc: 'Erases the signatures of all file systems and partition tables from a device.',
    examples: ['salt db1 disk.wipe /dev/sdb1'],
    args: z.object({ device }),
    steps: (args, { host }) => [step.run(['wipefs', '--all', host.files.realPath(args.device)])],
  }),
  resize2fs: defineStepFunction({
    doc: 'Grows an ext file system to the size of its device.',
    examples: ['salt db1 disk.resize2fs /dev/sdb1'],
    args: z.object({ device }),
    steps: (args, { host }) => [step.run(['resize2fs', host.files.realPath(args.device)])],
  }),
  dump: defineFunction({
    doc: "A device's sizes and settings, by the options of blockdev.",
    args: z.object({
      device,
      args: arg
        .list(arg.oneOf(...FIGURES))
        .default(FIGURES)
        .describe('Only these.'),
    }),
    run: (args, { host }) => devices.askBlockdev(host, args.device, args.args),
  }),
  tune: defineFunction({
    doc: "Changes a device's settings, and returns them.",
    examples: ['salt db1 disk.tune /dev/sdb read-ahead=4096'],
    args: z.object({ device, ...devices.tuningArgs }),
    async run(args, context) {
      const [settings, path] = [devices.settingsOf(args), context.host.files.realPath(args.device)];
      await perform(
        context,
        settings.map(({ set }) => step.run(['blockdev', ...set, path])),
      );
      return devices.askBlockdev(
        context.host,
        path,
        settings.map(({ get }) => get),
      );
    },
  }),
};
