import { arg, defineFact, lineArg, linesOf, type ReadContext, type Step, step, wordArg } from '@saltern/kit';
import { inScratchNetwork } from '../nftables/scratch.ts';

export const setArg = wordArg.describe('The set.');
export const familyArg = arg
  .oneOf('ipv4', 'ip4', 'ipv6', 'ip6')
  .describe('The family of its addresses; ipv4 by default.');
export const typeArg = wordArg.describe('Such as `hash:net`.');
export const entryArg = lineArg.refine((text) => /^[^\s"-]/.test(text), 'is not an entry of a set');

const valued = (names: string) =>
  Object.fromEntries(names.split(' ').map((name) => [name, wordArg.optional().describe(`ipset's \`${name}\`.`)]));
const switches = (names: string) =>
  Object.fromEntries(names.split(' ').map((name) => [name, arg.flag.optional().describe(`ipset's \`${name}\`.`)]));

export const createArgs = {
  ...switches('comment counters skbinfo forceadd'),
  ...valued('range netmask markmask hashsize maxelem bucketsize size timeout'),
};
export const addArgs = {
  ...valued('timeout packets bytes skbmark skbprio skbqueue'),
  ...switches('nomatch'),
  comment: lineArg
    .refine((text) => !text.includes('"'), 'must not hold a double quote')
    .optional()
    .describe('For a set that was made with `comment`.'),
};

function wordsOf(shape: object, args: Readonly<Record<string, unknown>>): string[][] {
  const given = Object.keys(shape).filter((name) => args[name] !== undefined && args[name] !== false);
  return given.map((name) => (args[name] === true ? [name] : [name, String(args[name])]));
}

export function create(name: string, args: Readonly<{ set_type: string; family?: string }>): Step {
  const hasFamily = /^hash:(ip|net)/.test(args.set_type);
  const family = hasFamily ? ['family', args.family?.endsWith('6') ? 'inet6' : 'inet'] : [];
  return step.run(['ipset', 'create', name, args.set_type, ...family, ...wordsOf(createArgs, args).flat()]);
}

/** The entry with those options of the arguments that it does not spell out itself. */
export function withOptions(entry: string, args: Readonly<Record<string, unknown>>): string {
  const own = entry.replace(/".*"/, '').split(/\s+/);
  const options = wordsOf(addArgs, args).filter(([name = '']) => !own.includes(name));
  return [
    entry.trim(),
    ...options.map((words) => (words[0] === 'comment' ? `comment "${words[1]}"` : words.join(' '))),
  ].join(' ');
}

export const memberOf = (entry: string): string => entry.split(/\s/)[0] ?? '';
const isException = (entry: string): boolean => /\snomatch\b/.test(entry.replace(/".*"/, ''));

export interface IpSet {
  readonly set_type: string;
  readonly family?: 'ipv4' | 'ipv6';
  /** The line that makes it. */
  readonly header: string;
  /** Whether each is an exception, marked `nomatch`. */
  readonly members: ReadonlyMap<string, boolean>;
  /** With their options. */
  readonly entries: readonly string[];
}

function parseSet(saved: string): IpSet {
  const [header = '', ...lines] = linesOf(saved);
  const entries = lines.map((line) => line.replace(/^add \S+ /, ''));
  const family = / family (\w+)/.exec(header)?.[1];
  return {
    header,
    entries,
    set_type: header.split(' ')[2] ?? '',
    family: family === undefined ? undefined : family === 'inet6' ? 'ipv6' : 'ipv4',
    members: new Map(entries.map((entry) => [memberOf(entry), isException(entry)])),
  };
}

const setNames = defineFact({ command: () => ['ipset', 'list', '-name'], parse: linesOf });
const savedSet = defineFact({ command: (name: string) => ['ipset', 'save', name], parse: parseSet });

export const readSet = async (context: ReadContext, name: string): Promise<IpSet | undefined> =>
  (await setNames(context)).includes(name) ? savedSet(context, name) : undefined;

export const changeEntries = (verb: 'add' | 'del', name: string, entries: readonly string[]): Step =>
  step.run(['ipset', '-exist', 'restore'], { stdin: script(verb, name, entries) });

export const script = (verb: string, name: string, entries: readonly string[]): string =>
  entries.map((entry) => `${verb} ${name} ${entry}\n`).join('');

/** For each entry, whether the set has all and whether it has any of what it stands for, which may be a range. */
export async function compare({ host }: ReadContext, name: string, set: IpSet, entries: readonly string[]) {
  let wanted: IpSet['members'] = new Map(entries.map((entry) => [memberOf(entry), isException(entry)]));
  const written = new Set(wanted.keys());
  // This also finds a bad entry before any is added.
  if (set.set_type !== 'list:set' && [...written].some((member) => !set.members.has(member))) {
    const trial = `${set.header}\n${script('add', name, entries)}`;
    wanted = parseSet(await inScratchNetwork(host, 'ipset -exist restore && ipset save', trial)).members;
  }
  const judge = (members: readonly string[]) => ({
    hasAll: members.every((member) => set.members.get(member) === wanted.get(member)),
    hasAny: members.some((member) => set.members.has(member)),
  });
  // Those that ipset writes another way are judged together.
  const rewritten = judge([...wanted.keys()].filter((member) => !written.has(member)));
  return entries.map((entry) => ({ entry, ...(wanted.has(memberOf(entry)) ? judge([memberOf(entry)]) : rewritten) }));
}

export const run = (...words: string[]): Step => step.run(['ipset', ...words]);
