import {
  absolutePath,
  arg,
  type Host,
  isFile,
  queryOrFail,
  type ReadOnlyHost,
  type Reversal,
  runOrFail,
} from '@saltern/kit';
import * as z from 'zod';

/** Flags that the file system sets, and that `chattr` cannot take away. */
const AUTOMATIC = /[-eEhINVXZ]/g;

export const flagsArg = arg.text
  .pipe(z.string().regex(/^[aAcCdDeFijmPsStTux]*$/, 'must be letters that chattr knows'))
  .meta({ type: 'text' });

export const normalFlags = (flags: string): string => [...new Set(flags.replace(AUTOMATIC, ''))].sort().join('');

/** The letters that `lsattr` shows for a path. */
export async function listFlags({ files, commands }: ReadOnlyHost, path: string): Promise<string> {
  const output = await files.pin(path, (pinned) => queryOrFail(commands, ['lsattr', '-d', pinned]));
  return (output.split(' ')[0] as string).replaceAll('-', '');
}

export async function setFlags(
  { files, commands }: Host,
  path: string,
  from: string,
  to: string,
  options: readonly string[] = [],
): Promise<void> {
  const without = (flags: string, others: string): string =>
    [...flags].filter((flag) => !others.includes(flag)).join('');
  const changes = [`-${without(from, to)}`, `+${without(to, from)}`].filter((change) => change.length > 1);
  if (changes.length > 0)
    await files.pin(path, (pinned) => runOrFail(commands, ['chattr', ...options, ...changes, pinned]));
}

type Flagged = Readonly<{ name: string; attrs?: string }>;

async function flagsOf({ name, attrs }: Flagged, host: ReadOnlyHost): Promise<string> {
  const path = absolutePath(name, host);
  return attrs !== undefined && isFile(host.files, path) ? normalFlags(await listFlags(host, path)) : '';
}

/** An immutable file cannot be put back, so its flags are off until all files are. */
export const flagsReversal: Reversal<Flagged, unknown, string> = {
  read: (args, { host }) => flagsOf(args, host),
  async restore(args, { before }, { host }) {
    const path = absolutePath(args.name, host);
    await setFlags(host, path, await flagsOf(args, host), '');
    return async () => {
      if (isFile(host.files, path)) await setFlags(host, path, await flagsOf(args, host), before);
    };
  },
};
