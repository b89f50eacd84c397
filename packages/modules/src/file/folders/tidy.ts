import { basename, dirname } from 'node:path';
import { compileRegex, UserError } from '@saltern/data';
import { arg, defineState, type FileReader, type FileStatus, type Plan, settled } from '@saltern/engine';
import * as z from 'zod';
import { absolutePath, isDirectory, type TreeEntry, walk, withoutEndSlash } from '../paths.ts';
import { applyFileStep, type FileStep } from '../steps.ts';

const DAY_MS = 86_400_000;
const TIMES = { atime: 'accessedMs', mtime: 'modifiedMs', ctime: 'changedMs' } as const;

/** `100`, `10k` or `1.5G`, in bytes. */
export function parseSize(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*([kmgtp]?)i?b?$/i.exec(text.trim()) ?? [];
  if (amount === undefined) throw new UserError(`'${text}' is not a size, such as 100, 10k or 2G`);
  return Number(amount) * 1024 ** (unit ? 'kmgtp'.indexOf(unit.toLowerCase()) + 1 : 0);
}

const oneOf = <const Word extends string>(...words: Word[]) =>
  arg.text.transform((text) => text.toLowerCase()).pipe(z.enum(words, `must be one of ${words.join(', ')}`));

const tidiedArgs = z.object({
  name: arg.text.describe('The directory, by its absolute path.'),
  age: arg.number.default(0).describe('Remove what is this many days old, or older.'),
  size: arg.text.default('0').describe('Remove files of this size or more, such as `100M`; 0 is no limit.'),
  matches: arg.list(arg.text).default(['.*']).describe('Regular expressions for the start of the names to remove.'),
  exclude: arg.list(arg.text).default([]).describe('Regular expressions for the names to keep all the same.'),
  full_path_match: arg.flag.default(false).describe('Both match whole paths, not names.'),
  rmdirs: arg.flag.default(false).describe('Remove directories too, once nothing is left in them.'),
  rmlinks: arg.flag.default(true).describe('Remove symbolic links too. They are never followed.'),
  time_comparison: oneOf('atime', 'mtime', 'ctime').default('atime').describe('The time that gives the age.'),
  age_size_logical_operator: oneOf('or', 'and')
    .default('or')
    .describe('Whether age or size suffices, or both must hold.'),
  age_size_only: oneOf('age', 'size').optional().describe('Go by only one of the two.'),
});

function tidyTest(args: z.output<typeof tidiedArgs>): (entry: TreeEntry) => boolean {
  const [wanted = [], excluded = []] = [args.matches, args.exclude].map((all) => all.map((text) => compileRegex(text)));
  const [size, nowMs] = [parseSize(args.size), Date.now()];
  const isDue = (status: FileStatus): boolean => {
    const old = Math.max(0, nowMs - status[TIMES[args.time_comparison]]) >= args.age * DAY_MS;
    const large = size > 0 && status.kind === 'file' && status.size >= size;
    if (args.age_size_only) return args.age_size_only === 'age' ? old : large;
    if (args.age_size_logical_operator === 'and') return old && (large || size === 0);
    return old || large;
  };
  return ({ path, status }) => {
    const name = args.full_path_match ? path : basename(path);
    const allowed = status.kind === 'directory' ? args.rmdirs : status.kind !== 'symlink' || args.rmlinks;
    return allowed && isDue(status) && wanted.some((r) => r.match(name)) && !excluded.some((r) => r.match(name));
  };
}

export const tidied = defineState({
  doc: 'Removes the files under a directory that match a name and are old or large enough.',
  args: tidiedArgs,
  inspect(args, { host }) {
    const root = withoutEndSlash(absolutePath(args.name, host));
    if (!isDirectory(host.files, root)) throw new UserError(`${root} does not exist or is not a directory.`);
    if (host.files.realPath(root) === '/') throw new UserError('Refusing to tidy "/"');
    const [isDue, occupied] = [tidyTest(args), new Set<string>()];
    const removed: string[] = [];
    for (const entry of walk(host.files, root).reverse()) {
      if (isDue(entry) && !occupied.has(entry.path)) removed.push(entry.path);
      else occupied.add(dirname(entry.path));
    }
    return { root, removed };
  },
  plan(_args, { root, removed }): Plan<FileStep> {
    if (removed.length === 0) return settled(`Nothing to remove from directory ${root}`);
    return {
      steps: [...removed.map((path): FileStep => ({ action: { do: 'remove', path, root } })), { changes: { removed } }],
      would: `${root} is set for tidy`,
      did: `Removed ${removed.length} files or directories from directory ${root}`,
    };
  },
  apply: applyFileStep,
});

/** The directories that hold nothing, or with `recurse` nothing but such directories. Each comes before its parent. */
export function emptyFolders(files: FileReader, root: string, recurse: boolean, olderThanDays = 0): string[] {
  const entries = walk(files, root, () => recurse);
  const occupied = new Set<string>();
  const empty: string[] = [];
  for (const { path, status, depth } of [
    ...entries.reverse(),
    { path: root, status: files.linkStatus(root), depth: 0 },
  ]) {
    const isOld = olderThanDays === 0 || Date.now() - (status?.modifiedMs ?? 0) >= olderThanDays * DAY_MS;
    if (status?.kind === 'directory' && (recurse || depth === 0) && isOld && !occupied.has(path)) empty.push(path);
    else occupied.add(dirname(path));
  }
  return empty;
}

export const pruningArgs = {
  recurse: arg.flag.default(false).describe('First remove the empty directories under it.'),
  older_than: arg.number.optional().describe('Remove only directories that have not changed for this many days.'),
};

export const pruned = defineState({
  doc: 'Removes a directory if it is empty. One that holds something is a failure, unless `recurse` is set.',
  args: z.object({
    name: arg.text.describe('The directory, by its absolute path.'),
    ...pruningArgs,
    ignore_errors: arg.flag.default(false).describe('A directory that is not empty is no failure.'),
  }),
  inspect({ name, recurse, older_than }, { host }) {
    const root = withoutEndSlash(absolutePath(name, host));
    const exists = host.files.linkStatus(root)?.kind === 'directory';
    return { root, empty: exists ? emptyFolders(host.files, root, recurse, older_than) : undefined };
  },
  plan({ recurse, ignore_errors, older_than }, { root, empty }): Plan<FileStep> {
    if (empty === undefined) return settled(`Directory ${root} is not present`);
    if (empty.length === 0) {
      const fails = !recurse && !ignore_errors && older_than === undefined;
      return { ...settled(`${fails ? 'Failed to remove directory' : 'Nothing to remove from'} ${root}`), fails };
    }
    const removals = empty.map((path): FileStep => ({ action: { do: 'removeEmpty', path, root } }));
    return {
      steps: [...removals, { changes: { deleted: recurse ? empty.toSorted() : root }, preview: { deleted: root } }],
      would: `Directory ${root} is set for removal`,
      did: recurse ? `Recursively removed empty directories under ${root}` : `Removed directory ${root}`,
    };
  },
  apply: applyFileStep,
});
