import { join } from 'node:path';
import { pack, parseYaml, unpack } from '@saltern/codecs';
import { arg, type Context, defineFunction } from '@saltern/kit';
import { equals, isMapping, type Loose, type Mapping, UserError, unlessUserError } from '@saltern/values';
import * as z from 'zod';

const pathOf = ({ settings }: Context): string => join(settings.cachedir, 'datastore');

function load(context: Context): Mapping {
  const bytes = context.host.storage.read(pathOf(context));
  const store = bytes?.length ? unlessUserError(() => unpack(bytes)) : new Map();
  if (isMapping(store)) return store;
  throw new UserError(`${pathOf(context)} is damaged`, { hint: 'data.clear empties it.' });
}

/** Under a lock, so that jobs lose none of each other's changes. */
function change(context: Context, edit: (store: Mapping) => Loose, start = load): Promise<Loose> {
  const { storage } = context.host;
  return storage.withLock(`${pathOf(context)}.lock`, () => {
    const store = start(context);
    const answer = edit(store);
    storage.write(pathOf(context), pack(store));
    return answer;
  });
}

const replace = (context: Context, store: Mapping): Promise<Loose> =>
  change(
    context,
    () => true,
    () => store,
  );

const reading = (doc: string, read: (store: Mapping) => Loose) =>
  defineFunction({ doc, run: (_args, context) => read(load(context)) });

const key = arg
  .of('text', 'number')
  .refine((given) => typeof given !== 'object', 'must be text or a number')
  .describe('The key.');
const value = arg.of('any value').describe('The new value.');
const fallback = arg.of('any value').default(null).describe('What to return for a key that is not there.');
const items = { ...reading("All of the minion's data store.", (store) => store), examples: ["salt '*' data.items"] };

export const functions = {
  load: items,
  items,
  keys: reading('The keys in the data store.', (store) => [...store.keys()]),
  values: reading('The values in the data store.', (store) => [...store.values()]),
  has_key: defineFunction({
    doc: 'Whether the data store has a key.',
    args: z.object({ key }),
    run: (args, context) => load(context).has(args.key),
  }),
  get: defineFunction({
    doc: 'The value of a key in the data store, or a list of the values of several.',
    examples: ["salt '*' data.get last_deploy"],
    args: z.object({ key: arg.of('text', 'number', 'list').describe('A key, or a list of them.'), default: fallback }),
    run(args, context) {
      const store = load(context);
      const valueAt = (one: typeof args.key) => (store.has(one) ? (store.get(one) ?? null) : args.default);
      if (!Array.isArray(args.key)) return valueAt(args.key);
      return args.key.filter((one) => args.default !== null || store.has(one)).map(valueAt);
    },
  }),
  update: defineFunction({
    doc: "Sets a key in the minion's data store, which lasts from one job to the next.",
    examples: ["salt '*' data.update last_deploy 2.4.1"],
    args: z.object({ key, value }),
    run: (args, context) => change(context, (store) => store.set(args.key, args.value).has(args.key)),
  }),
  cas: defineFunction({
    doc: 'Sets a key only if it has a given value, and returns whether it had.',
    examples: ["salt '*' data.cas last_deploy 2.4.2 2.4.1"],
    args: z.object({ key, value, old_value: arg.of('any value').describe('The value that it must have.') }),
    run: (args, context) =>
      change(context, (store) => {
        const isAsExpected = store.has(args.key) && equals(store.get(args.key) ?? null, args.old_value);
        if (isAsExpected) store.set(args.key, args.value);
        return isAsExpected;
      }),
  }),
  pop: defineFunction({
    doc: 'Removes a key from the data store, and returns its value.',
    examples: ["salt '*' data.pop last_deploy"],
    args: z.object({ key, default: fallback }),
    run: (args, context) =>
      change(context, (store) => {
        const found = store.get(args.key) ?? null;
        return store.delete(args.key) ? found : args.default;
      }),
  }),
  dump: defineFunction({
    doc: 'Replaces the whole data store. It returns False for what is not a mapping.',
    args: z.object({ new_data: arg.of('mapping', 'text').describe('A mapping, or YAML text that holds one.') }),
    run({ new_data }, context) {
      const store = typeof new_data === 'string' ? parseYaml(new_data) : new_data;
      return isMapping(store) && replace(context, store);
    },
  }),
  clear: defineFunction({ doc: 'Empties the data store.', run: (_args, context) => replace(context, new Map()) }),
};
