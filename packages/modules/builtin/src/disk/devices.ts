import { arg, linesOf, queryOrFail, type ReadOnlyHost, type Step, step, wordArg } from '@saltern/kit';
import { UserError } from '@saltern/values';

export const deviceArg = arg.text
  .refine((text) => text.startsWith('/'), 'must be an absolute path')
  .describe('The device.');

/** The kinds of all file systems, partition tables and the like on a device. If it cannot be read, that is an error. */
export async function signaturesOn({ files, commands }: ReadOnlyHost, device: string): Promise<string[]> {
  const [path, failure] = [files.realPath(device), `Cannot tell what ${device} holds`];
  // blkid answers alike for an empty device and for one that it cannot open, and neither tool tells of a failed read.
  await queryOrFail(commands, ['dd', `if=${path}`, 'of=/dev/null', 'bs=1M', 'count=1'], { failure });
  const listing = await queryOrFail(commands, ['wipefs', '--no-act', '--parsable', path], { failure });
  return [...new Set(linesOf(listing).flatMap((line) => (line.startsWith('#') ? [] : line.replace(/.*,/, ''))))];
}

export const wouldDestroy = (device: string, found: readonly string[]): string =>
  `${device} holds data (${found.join(', ')}). Give force: True to destroy it.`;

export const formatArgs = {
  fs_type: wordArg.default('ext4').describe('The type of file system.'),
  inode_size: arg.oneOrMore.optional().describe('For ext and xfs. For ext, 1024 and more are bytes for each inode.'),
  lazy_itable_init: arg.flag.optional().describe('For ext: leave the inode tables to be filled after mounting.'),
  fat: arg.integer
    .refine((bits) => [12, 16, 32].includes(bits), 'must be 12, 16 or 32')
    .optional()
    .describe('The size of a FAT.'),
  force: arg.flag.default(false).describe('Destroy what the device holds.'),
};

type Format = Readonly<{
  fs_type: string;
  inode_size?: number;
  lazy_itable_init?: boolean;
  fat?: number;
  force: boolean;
}>;

function formatOptions({ fs_type, inode_size, lazy_itable_init, fat, force }: Format): (string[] | false)[] {
  if (fs_type.startsWith('ext'))
    return [
      inode_size !== undefined && [inode_size < 1024 ? '-I' : '-i', String(inode_size)],
      lazy_itable_init !== undefined && ['-E', `lazy_itable_init=${Number(lazy_itable_init)}`],
      force && ['-F'],
    ];
  if (fs_type === 'xfs') return [inode_size !== undefined && ['-i', `size=${inode_size}`], force && ['-f']];
  return [fs_type.endsWith('fat') && fat !== undefined && ['-F', String(fat)]];
}

/** `found` are the device's signatures. wipefs refuses a device that is in use. */
export function format(path: string, found: readonly string[], wanted: Format): Step[] {
  const mkfs = step.run([`mkfs.${wanted.fs_type}`, ...formatOptions(wanted).flatMap((words) => words || []), path]);
  return found.length > 0 ? [step.run(['wipefs', '--all', path]), mkfs] : [mkfs];
}

export const tuningArgs = {
  'read-ahead': arg.count.optional().describe('In sectors of 512 bytes.'),
  'filesystem-read-ahead': arg.count.optional().describe('In sectors of 512 bytes.'),
  'read-only': arg.flag.optional().describe('Whether writing is refused.'),
  'read-write': arg.flag.optional().describe('The opposite of `read-only`.'),
};

type Tuning = Readonly<{ [Name in keyof typeof tuningArgs]?: number | boolean }>;

/** For each setting that is given: blockdev's option that reads it, what that is to print, and the options that set it. */
export function settingsOf(tuning: Tuning) {
  if (tuning['read-only'] !== undefined && tuning['read-only'] === tuning['read-write'])
    throw new UserError("'read-only' and 'read-write' contradict each other");
  return (Object.keys(tuningArgs) as (keyof Tuning)[]).flatMap((name) => {
    const value = tuning[name];
    if (value === undefined) return [];
    const code = name === 'read-ahead' ? 'ra' : 'fra';
    if (typeof value === 'number')
      return { name, get: `get${code}`, wanted: String(value), set: [`--set${code}`, String(value)] };
    const isReadOnly = value === (name === 'read-only');
    return { name, get: 'getro', wanted: isReadOnly ? '1' : '0', set: [isReadOnly ? '--setro' : '--setrw'] };
  });
}

export async function askBlockdev({ files, commands }: ReadOnlyHost, device: string, questions: readonly string[]) {
  if (questions.length === 0) return {};
  const answers = linesOf(
    await queryOrFail(commands, ['blockdev', ...questions.map((one) => `--${one}`), files.realPath(device)]),
  );
  return Object.fromEntries(questions.map((question, at) => [question, answers[at]]));
}
