import {
  arg,
  defineFact,
  isDirectory,
  isFile,
  linesOf,
  queryOrFail,
  type ReadContext,
  type ReadOnlyHost,
  type Step,
  step,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import { inScratchNetwork } from './scratch.ts';

export const nameArg = arg.text.refine((text) => /^[a-z_.][\w./-]*$/i.test(text), 'is not a name that nft takes');
export const tableArg = nameArg.default('filter').describe('The table.');
export const chainArg = nameArg.describe('The chain.');
export const familyArg = arg
  .oneOf('ipv4', 'ip4', 'ip', 'ipv6', 'ip6', 'inet', 'arp', 'bridge', 'netdev')
  .default('ipv4')
  .describe("The table's family.");
export const policyArg = arg.oneOf('accept', 'drop').describe('What becomes of a packet that no rule decides.');
export const hookArgs = {
  table_type: arg.oneOf('filter', 'nat', 'route').optional().describe('The type of a chain that has a hook.'),
  hook: nameArg.optional().describe('Such as `input`.'),
  priority: arg.text
    .refine((text) => /^[\w +-]+$/.test(text), 'must be a number or a name')
    .optional()
    .describe('Lower ones come first at the hook.'),
};

export type Place = Readonly<{ family: string; table: string }>;
type Hook = Readonly<{ table_type?: string; hook?: string; priority?: string }>;
/** `whole` is `text` with its comment. */
type Rule = Readonly<{ text: string; whole: string; handle: number }>;
export type Chain = Hook & Readonly<{ policy?: string; heading: readonly string[]; rules: readonly Rule[] }>;
export type Table = Readonly<{ chains: ReadonlyMap<string, Chain>; declarations: string }>;

export const familyOf = (family: string): string => family.replace(/^ipv?4$/, 'ip').replace('ipv6', 'ip6');
export const tableAt = ({ family, table }: Place): string => `${familyOf(family)} ${table}`;

const CHAIN = /^\tchain (\S+) \{.*\n((?:\t\t.*\n)*)\t\}$/gm;
const withoutComment = (rule: string): string => rule.trim().replace(/ comment "[^"]*"$/, '');

function parseChain(body: string): Chain {
  const [, table_type, hook, priority, policy] =
    /^\t\ttype (\w+) hook (\w+) .*?priority (-?\d+); policy (\w+);/m.exec(body) ?? [];
  const rules = Array.from(body.matchAll(/^\t\t(.*) # handle (\d+)$/gm), ([, text = '', handle]) => ({
    text: withoutComment(text),
    whole: text,
    handle: Number(handle),
  }));
  const heading = linesOf(body).flatMap((line) => (/ # handle \d+$/.test(line) ? [] : line.trim()));
  return { table_type, hook, priority, policy, heading, rules };
}

const tableNames = defineFact({ command: () => ['nft', 'list', 'tables'], parse: linesOf });

const tableContents = defineFact({
  command: (table: string) => ['nft', '--stateless', '--handle', '--numeric-priority', 'list', 'table', table],
  parse: (listing): Table => ({
    chains: new Map(Array.from(listing.matchAll(CHAIN), ([, name = '', body = '']) => [name, parseChain(body)])),
    // All that a rule may name, without what needs this machine's interfaces or takes long to load.
    declarations: listing
      .replace(CHAIN, '\tchain $1 {\n\t}')
      .replace(/^\tflowtable [^}]*(\}\n)?\t\}$|^\t\telements = \{[^}]*\}$/gm, ''),
  }),
});

export const readTable = async (context: ReadContext, place: Place): Promise<Table | undefined> =>
  (await tableNames(context)).includes(`table ${tableAt(place)}`) ? tableContents(context, tableAt(place)) : undefined;

/** The handles of the chain's rules that say the same as `rule`, however it is spelled. */
export async function handlesOf(host: ReadOnlyHost, place: Place, table: Table, chain: string, rule: string) {
  const rules = table.chains.get(chain)?.rules ?? [];
  let text = withoutComment(rule);
  if (rules.length > 0 && !rules.some((one) => one.text === text)) {
    const script = `${table.declarations}\nadd rule ${tableAt(place)} ${chain} ${rule}\n`;
    const listing = await inScratchNetwork(host, 'nft -f - && nft --stateless --handle list ruleset', script);
    const [added, ...more] = Array.from(listing.matchAll(CHAIN), (found) => parseChain(found[2] ?? '').rules).flat();
    if (!added || more.length > 0) throw new UserError(`nft does not list '${rule}' as one rule`);
    text = added.text;
  }
  return rules.filter((one) => one.text === text).map(({ handle }) => handle);
}

/** The kernel takes all of the commands or none. */
export const change = (commands: readonly string[], failure?: string): Step =>
  step.run(['nft', '-f', '-'], { stdin: commands.join('\n'), failure });

export function addChain(place: Place, name: string, { table_type, hook, priority }: Hook): string {
  const given = [table_type, hook, priority].filter((one) => one !== undefined).length;
  if (given % 3 !== 0) throw new UserError('Table_type, hook, and priority required.');
  return `add chain ${tableAt(place)} ${name}${given ? ` { type ${table_type} hook ${hook} priority ${priority}; }` : ''}`;
}

export const setPolicy = (place: Place, chain: string, policy: string): string =>
  `add chain ${tableAt(place)} ${chain} { policy ${policy}; }`;

export const flush = (place: Place, chain?: string): string =>
  chain ? `flush chain ${tableAt(place)} ${chain}` : `flush table ${tableAt(place)}`;

export const deleteRules = (place: Place, chain: string, handles: readonly number[]): string[] =>
  handles.map((handle) => `delete rule ${tableAt(place)} ${chain} handle ${handle}`);

export const positionArg = arg.count
  .default(0)
  .describe('The handle of the rule that it goes before. 0 and 1, which no rule has, mean the start of the chain.');

export const addRule = (place: Place, chain: string, rule: string, position?: number): string =>
  `${position === undefined ? 'add' : 'insert'} rule ${tableAt(place)} ${chain} ${Number(position) > 1 ? `position ${position} ` : ''}${rule}`;

export const savedPath = ({ files }: ReadOnlyHost, path = '/etc/nftables'): string =>
  isDirectory(files, path) ? `${path}/salt-all-in-one.nft` : path;

export const rulesToSave = async ({ commands }: ReadOnlyHost): Promise<string> =>
  `#! nft -f\n\n${await queryOrFail(commands, ['nft', '--stateless', 'list', 'ruleset'])}`;

/** Saves the rules that are then in force, unless the file has them. */
export const saveRules = (filename?: string): Step =>
  step.later(async ({ host }) => {
    const [path, rules] = [savedPath(host, filename), await rulesToSave(host)];
    if (host.files.read(path)?.toString() === rules) return [];
    return [step.write(path, rules, isFile(host.files, path) ? {} : { mode: 0o600 })];
  });
