import { arg, type Context, defineFunction, type MineEntry, masterOf } from '@saltern/kit';
import { isMapping, isTruthy, type Mapping, messageOf, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';

const target = z.union([arg.text, z.array(arg.text)], 'must be a target').meta({ type: 'target' });
const name = arg.text.describe('The name in the mine.');

const OWN_KEYS = ['mine_function', 'allow_tgt', 'allow_tgt_type'];

/** A list of arguments, in which mappings of one entry, or with a key of the mine's own, are keywords; or a mapping of keywords. */
function argumentsIn(declared: Value): { args: Value[]; kwargs: Mapping } {
  if (isMapping(declared)) return { args: [], kwargs: new Map(declared) };
  const items = [declared ?? []].flat();
  const isKeyword = (item: Value): item is Mapping =>
    isMapping(item) && (item.size === 1 || OWN_KEYS.some((key) => item.has(key)));
  return {
    args: items.filter((item) => !isKeyword(item)),
    kwargs: new Map(items.filter(isKeyword).flatMap((item) => [...item])),
  };
}

async function entryOf(entryName: string, args: Value[], given: Mapping, context: Context): Promise<MineEntry> {
  if (given.get('allow_tgt') === null)
    throw new UserError('allow_tgt is empty', { hint: 'To let every minion read the entry, leave it out.' });
  const kwargs = new Map(given);
  const [fun, allowed, type] = OWN_KEYS.map((key) => {
    const value = kwargs.get(key);
    kwargs.delete(key);
    return value ?? undefined;
  });
  const allow =
    allowed === undefined
      ? undefined
      : { target: Array.isArray(allowed) ? allowed.map(str) : str(allowed), type: str(type ?? 'glob') };
  return { name: entryName, value: await context.functions.call(str(fun ?? entryName), args, kwargs), allow };
}

async function configured(context: Context): Promise<Mapping> {
  const fromPillar = (await context.pillar()).get('mine_functions');
  return new Map([...(isMapping(fromPillar) ? fromPillar : []), ...context.settings.mine_functions]);
}

/** An alias runs as it is configured, under what the caller adds. Any configured entry keeps its `allow_tgt`. */
async function sentEntry(entryName: string, args: Value[], given: Mapping, context: Context): Promise<MineEntry> {
  const own = argumentsIn((await configured(context)).get(entryName) ?? null);
  const isAlias = own.kwargs.has('mine_function') && !given.has('mine_function');
  const kept = [...own.kwargs].filter(([key]) =>
    str(key).startsWith('allow_tgt') ? !given.has('allow_tgt') : isAlias,
  );
  return entryOf(entryName, isAlias && args.length === 0 ? own.args : args, new Map([...kept, ...given]), context);
}

const change = (context: Context, remove: string[] | 'all', store: MineEntry[] = []): Promise<true> =>
  masterOf(context, 'The mine')
    .changeMine({ remove, store })
    .then(() => true);

export const functions = {
  update: defineFunction({
    doc: 'Runs the `mine_functions` of the config and the pillar, and sends their results. One that fails does not hold back the others.',
    examples: ["salt '*' mine.update"],
    args: z.object({
      clear: arg.flag.default(false).describe("Removes the minion's other entries, unless a function fails."),
      mine_functions: arg.mapping.optional().describe('In place of the configured ones.'),
    }),
    async run({ clear, mine_functions }, context) {
      if (clear && !mine_functions && isTruthy((await context.pillar()).get('_errors')))
        throw new UserError('The pillar failed to compile, so it is not known which entries should stay');
      const entries: MineEntry[] = [];
      const faults: string[] = [];
      for (const [entryName, declared] of mine_functions ?? (await configured(context))) {
        const { args, kwargs } = argumentsIn(declared);
        await entryOf(str(entryName), args, kwargs, context).then(
          (entry) => entries.push(entry),
          (error) => faults.push(`${str(entryName)}: ${messageOf(error)}`),
        );
      }
      await change(context, clear && faults.length === 0 ? 'all' : [], entries);
      if (faults.length > 0) throw new UserError(`These mine functions failed: ${faults.join('; ')}`);
      return null;
    },
  }),

  send: defineFunction({
    doc: 'Runs one function and sends its result. The name is a function or an alias from `mine_functions`, or else `mine_function` names the function. `allow_tgt` and `allow_tgt_type` name the minions that may read it.',
    examples: ["salt 'web*' mine.send addresses mine_function=network.ip_addrs allow_tgt='lb*'"],
    args: z.object({
      name,
      args: z.array(arg.value).describe("The function's arguments."),
      kwargs: arg.mapping.describe("The function's keyword arguments."),
    }),
    rest: 'args',
    keywords: 'kwargs',
    run: async (given, context) =>
      change(context, [], [await sentEntry(given.name, given.args, given.kwargs, context)]),
  }),

  get: defineFunction({
    doc: `What the targeted minions have in the mine, by minion; for several names, by name first. Empty without a master.

Minions that are down are included. One is left out if the target needs its grains or pillar and the master lacks
them. It is an error if that leaves none, or if \`allow_tgt\` asks about a pillar that the reader lacks.

A pillar file reads the mine with \`salt['saltutil.runner']('mine.get', tgt='web*', fun='ip')\`.`,
    examples: ["salt '*' mine.get 'web*' network.ip_addrs"],
    args: z.object({
      tgt: target.describe('The minions. Pillar is matched exactly, never by pattern.'),
      fun: target
        .meta({ type: 'text or list of texts' })
        .describe('A name in the mine; or several, as a list or separated by commas.'),
      tgt_type: arg.text.default('glob').describe('How the target is read.'),
      exclude_minion: arg.flag.default(false).describe("Leaves out this minion's own entries."),
    }),
    async run({ tgt, fun, tgt_type, exclude_minion }, { master, settings, opts }) {
      if (opts.get('__role') === 'master') {
        throw new UserError('mine.get cannot be used on the master', {
          hint: "Use salt['saltutil.runner']('mine.get', tgt=..., fun=...).",
        });
      }
      const names = [fun].flat().flatMap((list) => list.split(','));
      const entries = (await master?.readMine({ target: tgt, type: tgt_type, names })) ?? new Map();
      for (const byMinion of exclude_minion ? entries.values() : []) (byMinion as Mapping).delete(settings.id);
      return Array.isArray(fun) || names.length > 1 ? entries : (entries.get(fun) ?? {});
    },
  }),

  delete: defineFunction({
    doc: "Removes one of the minion's entries.",
    examples: ['salt web1 mine.delete addresses'],
    args: z.object({ fun: name }),
    run: ({ fun }, context) => change(context, [fun]),
  }),

  flush: defineFunction({
    doc: "Removes all of the minion's entries.",
    examples: ['salt web1 mine.flush'],
    run: (_args, context) => change(context, 'all'),
  }),

  valid: defineFunction({
    doc: 'The configured mine functions.',
    examples: ['salt web1 mine.valid'],
    run: (_args, context) => configured(context).then((found) => (found.size > 0 ? found : null)),
  }),
};
