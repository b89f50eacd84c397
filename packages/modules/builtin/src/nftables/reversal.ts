import { CannotUndo, itemsReversal, linesOf, perform, queryOrFail } from '@saltern/kit';
import * as nft from './ruleset.ts';

type PastChain = Readonly<{ heading: readonly string[]; rules: readonly string[] }>;

/** Rules that stay are not touched, and so keep their counters. */
function commandsBack(place: nft.Place, name: string, was: PastChain, now: nft.Chain | undefined): string[] {
  const rules = now?.rules ?? [];
  const commands = [`table ${nft.tableAt(place)} {`, `chain ${name} {`, ...was.heading, '}', '}'];
  const surplus = new Set(rules.map(({ handle }) => handle));
  let [next, missing] = [0, [] as string[]];
  for (const text of was.rules) {
    const index = rules.findIndex(({ whole }, at) => at >= next && whole === text);
    const kept = rules[index];
    if (kept === undefined) missing.push(text);
    else {
      commands.push(...missing.map((rule) => nft.addRule(place, name, rule, kept.handle)));
      surplus.delete(kept.handle);
      [next, missing] = [index + 1, []];
    }
  }
  return [
    ...commands,
    ...missing.map((rule) => nft.addRule(place, name, rule)),
    ...nft.deleteRules(place, name, [...surplus]),
  ];
}

/** Puts back the chains of a table that a state has changed, all in one transaction. */
export const chainsReversal = itemsReversal<nft.Place>({
  async read(place, context) {
    const chains = (await nft.readTable(context, place))?.chains ?? [];
    return Object.fromEntries(
      Array.from(chains, ([name, { heading, rules }]) => [
        name,
        JSON.stringify({ heading, rules: rules.map(({ whole }) => whole) }),
      ]),
    );
  },
  async put(due, place, context, isForced) {
    const table = await nft.readTable(context, place);
    const commands = due.flatMap(({ key, was, is, made }) => {
      const now = table?.chains.get(key);
      if (was !== undefined) return commandsBack(place, key, JSON.parse(was), now);
      if (now?.rules.length && is !== made && !isForced)
        throw new CannotUndo(`the chain ${key} has other rules, which force=True removes with it`);
      return [nft.flush(place, key), `delete chain ${nft.tableAt(place)} ${key}`];
    });
    await perform(context, [nft.change(commands)]);
  },
});

export const tableReversal = itemsReversal<{ name: string; family: string }>({
  async read({ name, family }, context) {
    const place = { table: name, family };
    if (!(await nft.readTable(context, place))) return {};
    return {
      [nft.tableAt(place)]: await queryOrFail(context.host.commands, [
        'nft',
        '--stateless',
        'list',
        'table',
        nft.tableAt(place),
      ]),
    };
  },
  put(due, _, context, isForced) {
    const commands = due.flatMap(({ key, was = '', is, made }) => {
      if (is === undefined) return was;
      if (linesOf(is).length > 2 && is !== made && !isForced)
        throw new CannotUndo(`the table ${key} is not empty, and only force=True removes it`);
      return [`delete table ${key}`, was];
    });
    return perform(context, [nft.change(commands)]);
  },
});
