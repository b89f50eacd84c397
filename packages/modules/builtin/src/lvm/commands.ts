import { arg, type ReadContext, type Step, step, wordArg } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { deviceArg, signaturesOn, wouldDestroy } from '../disk/devices.ts';

const SIZE = /^(\d+(?:\.\d+)?) *(?:([kmgtpe])i?b?|(s))?$/i;

export const nameArg = arg.text.refine((text) => /^[\w+.][\w+.-]*$/.test(text), 'is not a name that LVM takes');
export const groupArg = nameArg.describe('The volume group.');
export const devicesArg = z
  .preprocess(
    (given) =>
      typeof given === 'string'
        ? given
            .trim()
            .split(/[\s,]+/)
            .filter(Boolean)
        : given,
    arg.list(deviceArg),
  )
  .meta({ type: 'list' });
export const forceArg = arg.flag
  .default(false)
  .describe("Answer yes to LVM's questions, even where that destroys data.");

export function bytesOf(size: string): number {
  const [, amount, unit = 'm', sectors] = SIZE.exec(size) ?? [];
  return Number(amount) * (sectors ? 512 : 1024 ** ('kmgtpe'.indexOf(unit.toLowerCase()) + 1));
}

const sizeArg = arg.text
  .refine((text) => SIZE.test(text), 'must be a size such as 10G')
  .transform((text) => text.replace(SIZE, '$1$2$3'))
  .meta({ type: 'text' });

/** LVM's long options, of which those in `switches` take no value. */
function options(valued: string, switches = '') {
  const names = (text: string) => text.split(/\s+/).filter(Boolean);
  // YAML makes booleans of `yes` and `no`.
  const value = z
    .preprocess((given) => (typeof given === 'boolean' ? (given ? 'y' : 'n') : given), wordArg)
    .meta({ type: 'text' });
  const shape = Object.fromEntries([
    ...names(valued).map((name) => [name, value.optional().describe(`LVM's \`--${name}\`.`)] as const),
    ...names(switches).map((name) => [name, arg.flag.optional().describe(`LVM's \`--${name}\`.`)] as const),
  ]);
  const wordsOf = (args: Readonly<Record<string, unknown>>): string[] =>
    Object.keys(shape).flatMap((name) => (args[name] ? `--${name}${args[name] === true ? '' : `=${args[name]}`}` : []));
  return { shape: shape as Record<never, never>, wordsOf };
}

export const pvOptions = options(
  `metadatasize dataalignment dataalignmentoffset pvmetadatacopies metadatacopies metadataignore restorefile labelsector
  setphysicalvolumesize uuid`,
  'norestorefile',
);
export const vgOptions = options(`addtag alloc autobackup clustered maxlogicalvolumes maxphysicalvolumes metadatatype
  vgmetadatacopies metadatacopies physicalextentsize zero`);
const lvOptions = options(
  `activate chunksize contiguous discards stripes stripesize minor persistent mirrors monitor permission poolmetadatasize
  readahead regionsize type virtualsize zero wipesignatures addtag`,
  'nosync noudevsync ignoremonitoring thin',
);

export const volumeArgs = {
  vgname: arg.text
    .refine((text) => /^[\w+.][\w+.-]*(\/[\w+.][\w+.-]*)?$/.test(text), 'is not a name that LVM takes')
    .describe('The volume group; for a thin volume, GROUP/POOL.'),
  size: sizeArg.optional().describe('Such as `10G`. A bare number is MiB.'),
  extents: arg.text
    .refine((text) => /^\+?\d+%[a-z]+$|^\d+$/i.test(text), 'must be a number, or a share such as 100%FREE')
    .optional()
    .describe('The size in extents, or a share such as `100%FREE`.'),
  snapshot: nameArg.optional(),
  pv: devicesArg.default([]).describe('The physical volumes to put it on, also when it grows.'),
  thinvolume: arg.flag.default(false).describe('Make a thin volume.'),
  thinpool: arg.flag.default(false).describe('Make a thin pool.'),
  force: forceArg,
  ...lvOptions.shape,
};

export type Amount = Readonly<{ size?: string; extents?: string }>;

/** `-qq` answers no to every question. */
export const lvm = (command: string, isForced: boolean, ...words: string[]): Step =>
  step.run(['lvm', command, isForced ? '--yes' : '-qq', ...words], {
    failure: `${command} failed`,
    env: { LVM_SUPPRESS_FD_WARNINGS: '1' },
  });

export function amountOf({ size, extents }: Amount, sizeOption = '--size'): string {
  if (size !== undefined && extents !== undefined) throw new UserError('Only one of extents or size can be specified.');
  if (size === undefined && extents === undefined) throw new UserError('Either size or extents must be specified');
  return size === undefined ? `--extents=${extents}` : `${sizeOption}=${size}`;
}

export function createVolume(
  name: string,
  origin: string | undefined,
  args: z.output<z.ZodObject<typeof volumeArgs>>,
): Step {
  if (args.thinvolume && args.thinpool) throw new UserError('Please set only one of thinvolume or thinpool to True');
  const naming = args.thinpool ? [`--thinpool=${name}`] : [...(args.thinvolume ? ['--thin'] : []), `--name=${name}`];
  // A snapshot of a thin volume has no size.
  const hasAmount = origin === undefined || (args.size ?? args.extents) !== undefined;
  const amount = hasAmount ? [amountOf(args, args.thinvolume ? '--virtualsize' : '--size')] : [];
  const place = origin === undefined ? [args.vgname] : ['--snapshot', `${args.vgname}/${origin}`];
  return lvm('lvcreate', args.force, ...naming, ...amount, ...lvOptions.wordsOf(args), ...place, ...args.pv);
}

export const resizeVolume = (
  path: string,
  args: Amount & { force: boolean; resizefs: boolean },
  command = 'lvresize',
  devices: readonly string[] = [],
): Step =>
  lvm(
    command,
    args.force,
    ...(args.force ? ['--force'] : []),
    ...(args.resizefs ? ['--resizefs'] : []),
    amountOf(args),
    path,
    ...devices,
  );

/** For a device that LVM does not list as a physical volume. LVM itself knows fewer signatures than wipefs does. */
export async function requireBlank({ host }: ReadContext, device: string, isForced: boolean): Promise<void> {
  const found = await signaturesOn(host, device);
  if (found.includes('LVM2_member'))
    throw new UserError(`${device} is a physical volume that LVM does not list. See the filters in lvm.conf.`);
  if (found.length > 0 && !isForced) throw new UserError(wouldDestroy(device, found));
}
