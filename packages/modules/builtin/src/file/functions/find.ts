import { basename } from 'node:path';
import {
  type Accounts,
  arg,
  type Context,
  defineFunction,
  expandGlob,
  expandHome,
  type FileKind,
  type FileReader,
  findOwner,
  groupName,
  isFile,
  type ReadOnlyHost,
  refuseSystemFolder,
  type TreeEntry,
  userName,
  walk,
} from '@saltern/kit';
import { compileGlob, compileRegex, matchesGlob } from '@saltern/text';
import { compare, type Loose, oncePer, toValue, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { parseSize } from '../folders/tidy.ts';

type Found = Omit<TreeEntry, 'relativePath'>;
type Test = (found: Found) => boolean;

const LETTERS: Record<FileKind, string> = {
  block: 'b',
  character: 'c',
  directory: 'd',
  file: 'f',
  symlink: 'l',
  fifo: 'p',
  socket: 's',
};
const SECONDS: Record<string, number> = { w: 604_800, d: 86_400, h: 3600, m: 60, s: 1 };

const FIELDS = new Map<string, (found: Found, host: ReadOnlyHost) => Loose>([
  ['path', ({ path }) => path],
  ['name', ({ path }) => basename(path)],
  ['size', ({ status }) => status.size],
  ['type', ({ status }) => LETTERS[status.kind]],
  ['mode', ({ status }) => status.mode],
  ['mtime', ({ status }) => Math.floor(status.modifiedMs / 1000)],
  ['user', ({ status }, { accounts }) => userName(accounts, status.uid)],
  ['group', ({ status }, { accounts }) => groupName(accounts, status.gid)],
  ['md5', ({ path }, { files }) => (isFile(files, path) && !files.isPlanted(path) ? files.digest(path, 'md5') : '')],
]);

/** None counts as left out, except for a search that deletes. */
const criterion = arg.text.nullable().optional();

const findArgs = z.object({
  path: arg.text.describe('The directory to search, or a shell pattern for several.'),
  actions: arg
    .list(z.enum(['print', 'delete'], 'must be print or delete'))
    .describe('`delete` removes what is found; a directory only if empty.'),
  name: criterion.describe('A shell pattern for the name.'),
  iname: criterion.describe('The same, in either letter case.'),
  regex: criterion.describe('A regular expression for the start of the name.'),
  iregex: criterion.describe('The same, in either letter case.'),
  type: criterion.describe('Letters for the kinds: f, d, l, p, s, b, c, or a for all.'),
  owner: criterion.describe('Users, separated by commas.'),
  group: criterion.describe('Groups, separated by commas.'),
  size: criterion.describe('`+10k` for at least that, `-10k` for at most that, `10k` for just that.'),
  mtime: criterion.describe('`+1w2d` for older than that, `-3h` for newer. A bare number counts days.'),
  grep: criterion.describe('A regular expression for a line of the file.'),
  mindepth: arg.integer.default(0).describe('The least depth; `path` itself has 0.'),
  maxdepth: arg.integer.optional().describe('The greatest depth.'),
  print: arg.text.optional().describe(`What to give of each, separated by commas: ${[...FIELDS.keys()].join(', ')}.`),
  delete: arg.text.optional().describe('Remove what is found, if it is of one of these kinds.'),
});

type FindArgs = z.output<typeof findArgs>;

const words = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);

function kindTest(letters: string): Test {
  if (/[^abcdflps,\s]/.test(letters)) throw new UserError(`Invalid file type "${letters}"`);
  return ({ status }) => letters.includes('a') || letters.includes(LETTERS[status.kind]);
}

function sizeTest(text: string): Test {
  const amount = text.replace(/^[+-]/, '');
  const [size, unit] = [parseSize(amount), parseSize(amount.replace(/[\d.]+/, '1'))];
  const [least, most] = [text.startsWith('-') ? 0 : size, text.startsWith('+') ? Number.POSITIVE_INFINITY : size];
  return ({ status }) => status.size >= least && status.size <= (least === most ? most + unit - 1 : most);
}

function ageTest(text: string): Test {
  if (!/^[+-]?(\d+(\.\d+)?[wdhms]\s*)*(\d+(\.\d+)?)?$/i.test(text))
    throw new UserError(`Invalid time interval "${text}"`);
  const parts = [...text.toLowerCase().matchAll(/([\d.]+)([wdhms]?)/g)];
  const seconds = parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * (SECONDS[unit || 'd'] as number), 0);
  const thenMs = Date.now() - seconds * 1000;
  return ({ status }) => (text.startsWith('-') ? status.modifiedMs >= thenMs : status.modifiedMs <= thenMs);
}

function nameTest(matches: (name: string) => unknown): Test {
  return ({ path }) => Boolean(matches(basename(path)));
}

function regexTest(pattern: string, ignoreCase: boolean): Test {
  const regex = compileRegex(pattern, { ignoreCase });
  return nameTest((name) => regex.match(name));
}

function accountTest(names: string, accounts: Accounts, kind: 'user' | 'group', id: 'uid' | 'gid'): Test {
  return ({ status }) => words(names).some((name) => findOwner(accounts, { [kind]: name })[id] === status[id]);
}

function contentTest(pattern: string, files: FileReader): Test {
  const regex = compileRegex(pattern, { multiline: true });
  return ({ path }) =>
    isFile(files, path) && !files.isPlanted(path) && regex.search(files.read(path)?.toString() ?? '') !== undefined;
}

function testsFor(args: FindArgs, { files, accounts }: ReadOnlyHost): Test[] {
  const builders: [string | null | undefined, (text: string) => Test][] = [
    [args.name, (text) => nameTest(compileGlob(text))],
    [args.iname, (text) => nameTest((name) => matchesGlob(text.toLowerCase(), name.toLowerCase()))],
    [args.regex, (text) => regexTest(text, false)],
    [args.iregex, (text) => regexTest(text, true)],
    [args.type, kindTest],
    [args.delete, kindTest],
    [args.owner, (text) => accountTest(text, accounts, 'user', 'uid')],
    [args.group, (text) => accountTest(text, accounts, 'group', 'gid')],
    [args.size, sizeTest],
    [args.mtime, ageTest],
    [args.grep, (text) => contentTest(text, files)],
  ];
  return builders.flatMap(([text, build]) => (text === undefined || text === null ? [] : [build(text)]));
}

/** As in Salt a link counts as what it points to, unless links are what is asked for. None is followed into a folder. */
function candidates({ path, mindepth, maxdepth = Infinity, type }: FindArgs, host: ReadOnlyHost): Found[] {
  const { files } = host;
  const found = expandGlob(files, expandHome(path, host)).flatMap((root): Found[] => {
    const status = files.status(root) ?? files.linkStatus(root);
    const enters = (folder: Found): boolean => folder.depth < maxdepth && files.mayAccess(folder.path, 'read');
    if (status === undefined) return [];
    const top = { path: root, depth: 0, status };
    return status.kind === 'directory' && enters(top) ? [top, ...walk(files, root, enters)] : [top];
  });
  const resolved = (entry: Found): Found =>
    entry.status.kind === 'symlink' && !type?.includes('l')
      ? { ...entry, status: files.status(entry.path) ?? entry.status }
      : entry;
  return found.filter(({ depth }) => depth >= mindepth).map(resolved);
}

/** Most files of a tree have one of a few owners, and a look at an account may start a program. */
function rememberingAccounts(accounts: Accounts): Accounts {
  return {
    user: oncePer((key: string | number) => accounts.user(key)),
    group: oncePer((key: string | number) => accounts.group(key)),
  };
}

function run(args: FindArgs, context: Context): Loose {
  const host = { ...context.host, accounts: rememberingAccounts(context.host.accounts) };
  const fields = words(args.print ?? 'path').map((name) => {
    const field = FIELDS.get(name);
    if (field === undefined) throw new UserError(`file.find cannot print "${name}"`);
    return field;
  });
  const tests = testsFor(args, host);
  const deletes = args.delete !== undefined || args.actions.includes('delete');
  const empty = deletes && Object.entries(args).find(([, value]) => value === null || value === '');
  if (empty) throw new UserError(`The argument "${empty[0]}" of file.find is empty, so nothing was deleted`);
  const roots = deletes ? expandGlob(host.files, expandHome(args.path, host)) : [];
  for (const root of roots) refuseSystemFolder(host.files, root, 'tidy');
  const rows: Value[][] = [];
  const found = candidates(args, host).filter((entry) => tests.every((test) => test(entry)));
  for (const entry of found.reverse()) {
    const isFolder = deletes && host.files.linkStatus(entry.path)?.kind === 'directory';
    if (isFolder && host.files.list(entry.path).length > 0) continue;
    rows.push(toValue(fields.map((field) => field(entry, host))) as Value[]);
    if (deletes) (isFolder ? host.files.removeDirectory : host.files.remove)(entry.path);
  }
  rows.sort(compare);
  return fields.length === 1 ? rows.flat() : rows;
}

const find = defineFunction({
  doc: `The sorted paths under a directory that pass all the given tests.

With \`delete\`, a test whose value is empty is refused.`,
  examples: ["salt '*' file.find /var/log type=f size=+100M"],
  args: findArgs,
  rest: 'actions',
  run,
});

export const functions = { find };
