import { dirname } from 'node:path';
import { arg, complaintOf, isFile, queryOrFail, type ReadOnlyHost, type Step, step, wordArg } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';

export const tableArg = wordArg.default('filter').describe('The table.');
export const chainArg = wordArg.describe('The chain.');
export const familyArg = z.enum(['ipv4', 'ipv6'], 'must be ipv4 or ipv6').default('ipv4').describe('ipv4 or ipv6.');
export const saveArg = arg
  .of('boolean', 'text')
  .default(false)
  .describe('Keep all rules saved: in the usual file, or at this path.');

type Family = Readonly<{ family: 'ipv4' | 'ipv6' }>;
export type Table = Family & { readonly table: string };

export const programOf = ({ family }: Family): string => (family === 'ipv6' ? 'ip6tables' : 'iptables');

/** `--wait` queues behind another program that holds the lock, where iptables would otherwise fail. */
function commandFor(place: Table, words: readonly string[]): string[] {
  return [programOf(place), '--wait', '-t', place.table, ...words];
}

/** As Salt's comments show a command. */
export function showCommand({ commands }: ReadOnlyHost, place: Table, words: readonly string[]): string {
  const [program = '', ...rest] = commandFor(place, words);
  return [commands.which(program) ?? program, ...rest].join(' ');
}

/** The output of a question. Statuses 1 and 2 say that the rule, its chain or its target is not there. */
async function ask({ commands }: ReadOnlyHost, place: Table, words: readonly string[]): Promise<string | undefined> {
  const result = await commands.query(commandFor(place, words));
  if (result.status === 0) return result.stdout;
  const isMissing =
    result.status === 1 || (result.status === 2 && /does not exist|Couldn't load target/.test(result.stderr));
  if (isMissing) return undefined;
  throw new UserError(`${programOf(place)} failed: ${complaintOf(result)}`);
}

export async function hasRule(host: ReadOnlyHost, place: Table, chain: string, rule: readonly string[]) {
  return (await ask(host, place, ['-C', chain, ...rule])) !== undefined;
}

/** As `iptables -S` lists a chain, or the whole table; `undefined` if there is no such chain. */
export const listChain = async (host: ReadOnlyHost, place: Table, chain?: string): Promise<string[] | undefined> =>
  (await ask(host, place, chain ? ['-S', chain] : ['-S']))?.split('\n');

export const rulesIn = (listing: readonly string[] = []): string[] => listing.filter((line) => line.startsWith('-A '));

export const policyIn = (listing: readonly string[] = []): string | undefined =>
  listing.find((line) => line.startsWith('-P '))?.split(' ')[2];

/** Why iptables would not delete a chain, from the listing of its table. */
export function whyKept(table: readonly string[], chain: string): string | undefined {
  if (table.some((line) => line.startsWith(`-P ${chain} `))) return 'it is built in';
  const user = rulesIn(table).find((rule) => rule.endsWith(` -j ${chain}`) || rule.endsWith(` -g ${chain}`));
  return user && `the rule '${user}' leads to it`;
}

export const change = (place: Table, words: readonly string[], failure?: string): Step =>
  step.run(commandFor(place, words), { failure });

export function savedPath({ files }: ReadOnlyHost, place: Family, filename?: string): string {
  if (filename !== undefined) return filename;
  const isDebian = isFile(files, '/etc/debian_version');
  return isDebian ? `/etc/iptables/rules.${place.family.slice(2)}` : `/etc/sysconfig/${programOf(place)}`;
}

const allRules = ({ commands }: ReadOnlyHost, place: Family): Promise<string> =>
  queryOrFail(commands, [`${programOf(place)}-save`]);

/** Whether the file has the rules that are in force, but for its comments and counters. */
export async function isSaved(host: ReadOnlyHost, place: Family, filename?: string): Promise<boolean> {
  const bare = (text = ''): string => text.replace(/^#.*\n| \[\d+:\d+\]$/gm, '');
  return bare(host.files.read(savedPath(host, place, filename))?.toString()) === bare(await allRules(host, place));
}

/** Saves the rules that are then in force. */
export const saveRules = (place: Family, filename?: string): Step =>
  step.later(async ({ host }) => {
    const [path, rules] = [savedPath(host, place, filename), await allRules(host, place)];
    return [step.folder(dirname(path)), step.write(path, rules, isFile(host.files, path) ? {} : { mode: 0o600 })];
  });
