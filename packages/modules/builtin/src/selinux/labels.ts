import { basename, dirname, join } from 'node:path';
import { arg, defineFact, lineArg, queryOrFail, type ReadContext, type ReadOnlyHost, wordArg } from '@saltern/kit';
import { type LooseRecord, UserError } from '@saltern/values';

export const FILE_TYPES = {
  a: 'all files',
  f: 'regular file',
  d: 'directory',
  c: 'character device',
  b: 'block device',
  s: 'socket',
  l: 'symbolic link',
  p: 'named pipe',
};
type FileType = keyof typeof FILE_TYPES;

export const filespecArg = lineArg.describe('A path, or a regular expression such as `/srv/www(/.*)?`.');
export const filetypeArg = arg
  .oneOf(...(Object.keys(FILE_TYPES) as FileType[]))
  .default('a')
  .describe('The kind of file, by the letters of semanage; `a` is all.');
export const typeArg = wordArg.describe('The SELinux type.');
export const contextArgs = {
  sel_type: typeArg.optional(),
  sel_user: wordArg.optional().describe('The SELinux user.'),
  sel_level: wordArg.optional().describe('The MLS range.'),
};
export const portArgs = {
  name: arg.text.describe('Such as `tcp/8080`, or a label if `protocol` and `port` are given.'),
  protocol: arg.oneOf('tcp', 'udp', 'sctp', 'dccp').optional().describe('The protocol.'),
  port: arg.text.optional().describe('A port, or a range such as `8080-8089`.'),
};
export const rangeArg = wordArg.optional().describe('The MLS range, which is set with the type and not compared.');

type Context = Readonly<{ sel_type?: string; sel_user?: string; sel_level?: string }>;
type FileRule = Context & Readonly<{ name: string; filetype: FileType }>;
type Port = Readonly<{ name: string; protocol?: string; port?: string }>;

function contextOf(label: string) {
  const [sel_user, sel_role, sel_type, ...level] = label.split(':');
  return label === '<<None>>' ? { sel_type: '<<none>>' } : { sel_user, sel_role, sel_type, sel_level: level.join(':') };
}

const listing = defineFact({
  command: (words: string) => ['semanage', ...words.split(' '), '--list', '--noheading'],
  parse: (output) => output.split('\n'),
});

const RULE = new RegExp(`^(.*?) +(${Object.values(FILE_TYPES).join('|')}) +(\\S+) *$`);

/** Of the machine's own rules, which win, and else of the policy's. */
async function firstOf<T>(context: ReadContext, kind: string, find: (lines: string[]) => T | undefined) {
  return find(await listing(context, `${kind} --locallist`)) ?? find(await listing(context, kind));
}

export const fileRule = (context: ReadContext, name: string, filetype?: FileType) =>
  firstOf(context, 'fcontext', (lines) => {
    const rules = lines.filter((line) => line.startsWith(name)).map((line) => RULE.exec(line) ?? []);
    const [, filespec, kind, label = ''] =
      rules.find((rule) => rule[1] === name && (!filetype || rule[2] === FILE_TYPES[filetype])) ?? [];
    return filespec === undefined ? undefined : { filespec, filetype: kind, ...contextOf(label) };
  });

export const fits = (wanted: Context, found: Context): boolean =>
  (['sel_type', 'sel_user', 'sel_level'] as const).every((key) => [undefined, found[key]].includes(wanted[key]));

export function portOf(args: Port): { protocol: string; port: string } {
  const pattern = /^(tcp|udp|sctp|dccp)\/(\d+(?:-\d+)?)$/;
  const [, protocol, port] = pattern.exec(args.name) ?? pattern.exec(`${args.protocol}/${args.port}`) ?? [];
  if (!protocol || !port)
    throw new UserError(`Give a name such as tcp/8080 in place of '${args.name}', or 'protocol' and 'port'`);
  return { protocol, port };
}

export function portRule(context: ReadContext, args: Port) {
  const wanted = portOf(args);
  return firstOf(context, 'port', (lines) =>
    lines
      .map((line) => /^(\S+) +(\S+) +(.*?) *$/.exec(line) ?? [])
      .map(([, sel_type, protocol, port = '']) => ({ sel_type, protocol, port }))
      .find(({ protocol, port }) => protocol === wanted.protocol && port.split(', ').includes(wanted.port)),
  );
}

const given = (options: Record<string, string | undefined>): string[] =>
  Object.entries(options).flatMap(([option, value]) => (value === undefined ? [] : `--${option}=${value}`));

export function fcontextCommand(action: 'add' | 'modify' | 'delete', rule: FileRule): string[] {
  const context = action === 'delete' ? {} : { type: rule.sel_type, seuser: rule.sel_user, range: rule.sel_level };
  return ['semanage', 'fcontext', `--${action}`, ...given({ ftype: rule.filetype, ...context }), '--', rule.name];
}

export function portCommand(action: 'add' | 'modify' | 'delete', args: Port, type?: string, range?: string): string[] {
  const { protocol, port } = portOf(args);
  return ['semanage', 'port', `--${action}`, ...given({ proto: protocol, type, range }), port];
}

/** restorecon follows the links above a path, and labels a link at its end. */
export function restorecon({ files }: ReadOnlyHost, path: string, recursive: boolean, option: '-n' | '-F'): string[] {
  return [
    'restorecon',
    option,
    '-v',
    ...(recursive ? ['-R'] : []),
    '--',
    join(files.realPath(dirname(path)), basename(path)),
  ];
}

export const wrongLabels = async (host: ReadOnlyHost, path: string, recursive: boolean): Promise<string> =>
  (await queryOrFail(host.commands, restorecon(host, path, recursive, '-n'))).trim();

/** The parts of each label that differ, from what restorecon prints now or did before release 2.6. */
export function relabellings(output: string): LooseRecord {
  const lines = /^(?:Would relabel|Relabeled|restorecon reset) (.*) (?:from|context) (\S*?)(?: to |->)(\S+)$/gm;
  const without = (label: string, other: string) =>
    Object.fromEntries(
      Object.entries(contextOf(label)).filter(([key, part]) => Reflect.get(contextOf(other), key) !== part),
    );
  return Object.fromEntries(
    Array.from(output.matchAll(lines), ([, path, old = '', now = '']) => [
      path,
      { old: without(old, now), new: without(now, old) },
    ]),
  );
}
