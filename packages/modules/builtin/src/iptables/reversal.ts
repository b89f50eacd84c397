import { perform, type ReadContext, type StateDefinition, step } from '@saltern/kit';
import { listChain, policyIn, programOf, rulesIn, type Table } from './firewall.ts';

/** Lines of `iptables -S`. */
type Listing = string[];

const chainOf = (line: string): string => line.split(' ')[1] ?? '';

/** What `iptables-restore --noflush` takes to turn one listing into another. Chains that are the same are left alone. */
function linesBack(before: Listing, now: Listing): string[] {
  const of = (listing: Listing, chain: string): Listing => listing.filter((line) => chainOf(line) === chain);
  const chains = [...new Set([...before, ...now].map(chainOf))]
    .map((name) => ({ name, was: of(before, name), is: of(now, name) }))
    .filter(({ was, is }) => was.join('\n') !== is.join('\n'));
  return [
    ...chains.map(({ name, is }) => `${is.length > 0 ? '-F' : '-N'} ${name}`),
    ...chains.flatMap(({ name, was }) => (policyIn(was) ? `-P ${name} ${policyIn(was)}` : [])),
    ...chains.flatMap(({ was }) => rulesIn(was)),
    ...chains.flatMap(({ name, was }) => (was.length === 0 ? `-X ${name}` : [])),
  ];
}

/** A chain of a table or, without one, all of it. */
export type Scope = Table & { readonly chain?: string | null };

async function listingOf({ host }: ReadContext, scope: Scope): Promise<Listing> {
  return (await listChain(host, scope, scope.chain ?? undefined))?.filter(Boolean) ?? [];
}

/** Puts back whole chains, so that rules get their old places, each in one step. */
export function chainsReversal<Args>(scopesOf: (args: Args) => Scope[]): StateDefinition['reversal'] {
  const distinct = (args: unknown): Scope[] => [
    ...new Map(scopesOf(args as Args).map((one) => [[one.family, one.table, one.chain].join(), one])).values(),
  ];
  return {
    read: (args, context) => Promise.all(distinct(args).map((scope) => listingOf(context, scope))),
    async restore(args, { before }, context) {
      for (const [index, scope] of distinct(args).entries()) {
        const lines = linesBack((before as Listing[])[index] ?? [], await listingOf(context, scope));
        if (lines.length === 0) continue;
        const stdin = [`*${scope.table}`, ...lines, 'COMMIT\n'].join('\n');
        await perform(context, [step.run([`${programOf(scope)}-restore`, '--wait', '--noflush'], { stdin })]);
      }
    },
  };
}
