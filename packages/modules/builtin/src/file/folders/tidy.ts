import { basename, dirname } from 'node:path';
import {
  absolutePath,
  arg,
  argsInOrder,
  defineState,
  type FileReader,
  type FileStatus,
  isDirectory,
  type Plan,
  refused,
  refuseSystemFolder,
  settled,
  type TreeEntry,
  walk,
  withoutEndSlash,
} from '@saltern/kit';
import { compileRegex } from '@saltern/text';
import { DAY_MS, UserError } from '@saltern/values';
import * as z from 'zod';
import type { FileStep } from '../steps.ts';

const TIMES = { atime: 'accessedMs', mtime: 'modifiedMs', ctime: 'changedMs' } as const;

/** `100`, `10k` or `1.5G`, in bytes. */
export function parseSize(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*([kmgtp]?)i?b?$/i.exec(text.trim()) ?? [];
  if (amount === undefined) throw new UserError(`'${text}' is not a size, such as 100, 10k or 2G`);
  return Number(amount) * 1024 ** (unit ? 'kmgtp'.indexOf(unit.toLowerCase()) + 1 : 0);
}

const oneOf = <const Word extends string>(...words: Word[]) =>
  arg.text.transform((text) => text.toLowerCase()).pipe(z.enum(words, `must be one of ${words.join(', ')}`));

const tidiedArgs = argsInOrder(
  `name age matches rmdirs size exclude full_path_match followlinks time_comparison age_size_logical_operator
  age_size_only rmlinks`,
  {
    name: arg.text.describe('The directory, by its absolute path.'),
    age: arg.number.default(0).describe('Remove what is this many days old, or older.'),
    size: arg.text.default('0').describe('Remove files of this size or more, such as `100M`; 0 is no limit.'),
    matches: arg.list(arg.text).default(['.*']).describe('Regular expressions for the start of the names to remove.'),
    exclude: arg.list(arg.text).default([]).describe('Regular expressions for the names to keep all the same.'),
    full_path_match: arg.flag.default(false).describe('Both match whole paths, not names.'),
    rmdirs: arg.flag.default(false).describe('Remove directories too, once nothing is left in them.'),
    rmlinks: arg.flag.default(true).describe('Remove symbolic links too.'),
    followlinks: arg.flag.default(false).describe('Also tidy the directories that symbolic links under it lead to.'),
    time_comparison: oneOf('atime', 'mtime', 'ctime').default('atime').describe('The time that gives the age.'),
    age_size_logical_operator: oneOf('or', 'and')
      .default('or')
      .describe('Whether age or size suffices, or both must hold.'),
    age_size_only: oneOf('age', 'size').optional().describe('Go by only one of the two.'),
  },
);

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

/** As `walk`, and then through each link to a folder that has not been seen, unless a user planted it. */
function walkThroughLinks(files: FileReader, root: string, seen = new Set<string>()): TreeEntry[] {
  const isNew = ({ device, inode }: FileStatus): boolean => seen.size < seen.add(`${device} ${inode}`).size;
  const status = files.status(root);
  if (status?.kind !== 'directory' || files.isPlanted(root) || !isNew(status)) return [];
  refuseSystemFolder(files, root, 'tidy');
  return walk(files, root, (folder) => isNew(folder.status)).flatMap((entry) =>
    entry.status.kind === 'symlink' ? [entry, ...walkThroughLinks(files, entry.path, seen)] : [entry],
  );
}

const tidied = defineState({
  doc: `Removes the files under a directory that match a name and are old or large enough.

A symbolic link is removed, and not entered unless \`followlinks\` is set. An empty \`matches\` is refused.

It refuses \`/\` and top folders such as \`/etc\` or \`/home\`. It takes \`/tmp\`, or a system folder such as \`/var/log\`, only by a name with no slash at its end.`,
  examples: ['/var/log/app:\n  file.tidied:\n    - age: 30\n    - time_comparison: mtime'],
  undoable: 'yes',
  args: tidiedArgs,
  inspect(args, { host }) {
    const root = withoutEndSlash(absolutePath(args.name, host));
    if (!isDirectory(host.files, root)) throw new UserError(`${root} does not exist or is not a directory.`);
    refuseSystemFolder(host.files, absolutePath(args.name, host), 'tidy');
    const [isDue, occupied] = [tidyTest(args), new Set<string>()];
    const due: TreeEntry[] = [];
    for (const entry of (args.followlinks ? walkThroughLinks : walk)(host.files, root).reverse()) {
      if (isDue(entry) && !occupied.has(entry.path)) due.push(entry);
      else occupied.add(dirname(entry.path));
    }
    return { root, due };
  },
  plan({ followlinks }, { root, due }): Plan<FileStep> {
    if (due.length === 0) return settled(`Nothing to remove from directory ${root}`);
    const removed = due.map(({ path }) => path);
    const removals = due.map(({ path, status }): FileStep => {
      const removal = status.kind === 'directory' ? 'removeEmpty' : 'remove';
      return { action: { do: removal, path, root: followlinks ? undefined : root } };
    });
    return {
      steps: [...removals, { changes: { removed } }],
      would: `${root} is set for tidy`,
      did: `Removed ${removed.length} files or directories from directory ${root}`,
    };
  },
});

interface Pruning {
  /** The directories that hold nothing, or nothing but such directories. Each comes before its parent. */
  readonly empty: string[];
  /** Those that are old enough but hold something, each with Salt's words for it. */
  readonly errors: [path: string, error: string][];
}

export function surveyPruning(files: FileReader, root: string, recurse: boolean, olderThanDays = 0): Pruning {
  const entries = [...walk(files, root, () => recurse).reverse(), { path: root, status: files.linkStatus(root) }];
  const [occupied, emptied] = [new Set<string>(), new Set<string>()];
  const found: Pruning = { empty: [], errors: [] };
  for (const { path, status } of entries) {
    // Removing a folder changes the one that held it.
    const isOld =
      olderThanDays === 0 || (!emptied.has(path) && Date.now() - (status?.modifiedMs ?? 0) >= olderThanDays * DAY_MS);
    const isDue = status?.kind === 'directory' && (recurse || path === root) && isOld;
    const goes = isDue && !occupied.has(path);
    if (goes) found.empty.push(path);
    else if (isDue) found.errors.push([path, `[Errno 39] Directory not empty: '${path}'`]);
    (goes ? emptied : occupied).add(dirname(path));
  }
  return found;
}

export const pruningArgs = {
  recurse: arg.flag.default(false).describe('First remove the empty directories under it.'),
  older_than: arg.number.optional().describe('Remove only directories that have not changed for this many days.'),
};

const pruned = defineState({
  doc: 'Removes a directory if it is empty. One that holds something is a failure, unless `recurse` is set.',
  examples: ['/srv/uploads:\n  file.pruned:\n    - recurse: True'],
  undoable: 'yes',
  args: z.object({
    name: arg.text.describe('The directory, by its absolute path.'),
    recurse: pruningArgs.recurse,
    ignore_errors: arg.flag.default(false).describe('As `recurse`.'),
    older_than: pruningArgs.older_than,
  }),
  inspect({ name, recurse, ignore_errors, older_than }, { host }) {
    const path = absolutePath(name, host);
    const [root, recurses] = [withoutEndSlash(path), recurse || ignore_errors];
    if (host.files.linkStatus(root)?.kind !== 'directory') return { root, recurses };
    if (recurses) refuseSystemFolder(host.files, path, 'tidy');
    const found = surveyPruning(host.files, root, recurses, older_than);
    if (found.empty.includes(root)) refuseSystemFolder(host.files, root, 'remove');
    return { root, recurses, found };
  },
  plan(_args, { root, recurses: recurse, found }): Plan<FileStep> {
    if (found === undefined) return settled(`Directory ${root} is not present`);
    const { empty, errors } = found;
    if (!recurse && errors.length > 0)
      return { ...refused(`Failed to remove directory ${root}`), changes: { deleted: [], errors } };
    if (empty.length === 0) return settled(`Nothing to remove from ${root}`);
    const removals = empty.map((path): FileStep => ({ action: { do: 'removeEmpty', path, root } }));
    return {
      steps: [...removals, { changes: { deleted: recurse ? empty.toSorted() : root }, preview: { deleted: root } }],
      would: `Directory ${root} is set for removal`,
      did: recurse ? `Recursively removed empty directories under ${root}` : `Removed directory ${root}`,
    };
  },
});

export const states = { pruned, tidied };
