import {
  arg,
  type Context,
  defineFunction,
  defineGetter,
  filterArgs,
  filterBy,
  type PillarRequest,
  pathDelimiter,
} from '@saltern/kit';
import { openPillarRoots } from '@saltern/tree';
import {
  clone,
  isTruthy,
  joinLists,
  lookup,
  type Mapping,
  mergeInto,
  str,
  typeName,
  UserError,
  type Value,
} from '@saltern/values';
import * as z from 'zod';

const key = arg.of('text').describe('The key, or a path such as `db:hosts:0`.');

const environments = {
  pillarenv: arg.text.optional().describe('Compile the pillar of this environment now, and look there.'),
  saltenv: arg.text.optional().describe('Stands for `pillarenv` under `pillarenv_from_saltenv`.'),
};

const unmask = arg.flag.optional().describe('Values are never masked, whatever this says.');

const selection = z.object({
  args: arg
    .list(arg.of('text'))
    .describe('Keys or paths, to be looked up in the pillar in use. Without any, all of it.'),
  pillar: arg.mapping.optional().describe('Data to merge over the pillar.'),
  pillar_enc: arg.text
    .optional()
    .describe("The renderer that decrypts `pillar`, such as `gpg`, with the minion's keys."),
  ...environments,
  unmask,
});

/** What a pillar that failed to compile lacks may be in the part that failed, so no default stands in for it. */
function valueAt(pillar: Mapping, path: Value, delimiter: string): Value | undefined {
  const [found, errors = null] = [lookup(pillar, str(path), delimiter), pillar.get('_errors')];
  if (found !== undefined || !isTruthy(errors)) return found;
  throw new UserError(
    [`'${str(path)}' is not in the pillar, which failed to compile:`, ...[errors].flat().map(str)].join('\n'),
  );
}

/** The pillar in use, unless an environment is named. */
function pillarOf(context: Context, { pillarenv, saltenv }: PillarRequest): Promise<Mapping> {
  return pillarenv || saltenv ? context.compilePillar({ pillarenv, saltenv }) : context.pillar();
}

function pick(pillar: Mapping, paths: readonly Value[], fallback: Value = '', delimiter = ':'): Mapping {
  return new Map(
    paths.map((path) => {
      const found = valueAt(pillar, path, delimiter);
      return [path, found === undefined ? fallback : found];
    }),
  );
}

async function select(
  { args, pillar, pillar_enc, pillarenv, saltenv }: z.output<typeof selection>,
  context: Context,
): Promise<Mapping> {
  if (args.length > 0 && !pillar) return pick(await pillarOf(context, { pillarenv, saltenv }), args);
  const override =
    pillar && pillar_enc
      ? await (await import('@saltern/pillar')).decryptOverride(
          pillar,
          pillar_enc,
          context.settings.decrypt_pillar_renderers,
          await context.renderEnvironment(),
        )
      : pillar;
  const fresh = await context.compilePillar({ pillarenv, saltenv, override });
  return args.length > 0 ? pick(fresh, args) : fresh;
}

function overDefault(fallback: Value, found: Value, mergeLists: boolean): Value {
  if (fallback instanceof Map && found instanceof Map) return mergeInto(clone(fallback), found, { mergeLists });
  return Array.isArray(fallback) && Array.isArray(found) ? joinLists(clone(fallback), found) : found;
}

function obfuscated(value: Value): Value {
  if (value instanceof Map) return new Map(Array.from(value, ([name, item]) => [name, obfuscated(item)]));
  return Array.isArray(value) ? value.map(obfuscated) : `<${typeName(value)}>`;
}

const get = defineFunction({
  doc: 'The value at a path in the pillar, or a default where there is none.',
  examples: ["salt '*' pillar.get db:port 5432"],
  inDaemon: true,
  args: z.object({
    key,
    default: arg.of('any value').optional().describe('What to return when there is no such key; else empty text.'),
    merge: arg.flag.default(false).describe('Merge the value over a default that is a mapping or a list like it.'),
    merge_nested_lists: arg.flag.optional().describe('That merge joins lists; else as `pillar_merge_lists` says.'),
    delimiter: pathDelimiter,
    ...environments,
    unmask,
  }),
  async run(args, context) {
    const { pillar_merge_lists, pillar_raise_on_missing } = context.settings;
    const found = valueAt(await pillarOf(context, args), args.key, args.delimiter);
    if (args.default === undefined) {
      if (found === undefined && pillar_raise_on_missing) throw new UserError(`Pillar key not found: ${str(args.key)}`);
      return found === undefined ? '' : found;
    }
    if (found === undefined) return args.merge ? clone(args.default) : args.default;
    return args.merge ? overDefault(args.default, found, args.merge_nested_lists ?? pillar_merge_lists) : found;
  },
});

defineGetter(get, async (context) => {
  const pillar = await context.pillar();
  return (path, fallback) => {
    const found = lookup(pillar, path);
    if (found !== undefined || pillar.has('_errors')) return found;
    return fallback === undefined && !context.settings.pillar_raise_on_missing ? '' : fallback;
  };
});

const items = defineFunction({
  doc: 'The whole pillar, compiled now unless the master has `pillar_cache` on. The pillar in use stays as it is.',
  examples: ["salt '*' pillar.items"],
  args: selection,
  rest: 'args',
  run: select,
});

export const functions = {
  get,
  fetch: get,
  items,
  data: items,
  item: defineFunction({
    doc: 'Some values of the pillar in use, by the paths asked for.',
    examples: ["salt '*' pillar.item db:host db:port"],
    inDaemon: true,
    args: z.object({
      args: arg.list(arg.of('text')).describe('Keys, or paths such as `db:port`.'),
      default: arg.of('any value').default('').describe('The value of a key that does not exist.'),
      delimiter: pathDelimiter,
      ...environments,
      unmask,
    }),
    rest: 'args',
    run: async (args, context) => pick(await pillarOf(context, args), args.args, args.default, args.delimiter),
  }),
  keys: defineFunction({
    doc: 'The keys of the mapping at a path in the pillar.',
    examples: ['salt web1 pillar.keys users'],
    args: z.object({ key, delimiter: pathDelimiter }),
    async run(args, context) {
      const found = valueAt(await context.pillar(), args.key, args.delimiter);
      if (found === undefined) throw new UserError(`Pillar key not found: ${str(args.key)}`);
      if (!(found instanceof Map)) throw new UserError(`Pillar value in key ${str(args.key)} is not a dict`);
      return [...found.keys()];
    },
  }),
  ls: defineFunction({
    doc: 'The top-level keys of what `pillar.items` gives.',
    examples: ['salt web1 pillar.ls'],
    args: selection,
    rest: 'args',
    run: async (args, context) => [...(await select(args, context)).keys()],
  }),
  obfuscate: defineFunction({
    doc: 'What `pillar.items` gives, with the name of its type in place of each value.',
    examples: ['salt web1 pillar.obfuscate'],
    args: selection,
    rest: 'args',
    run: async (args, context) => obfuscated(await select(args, context)),
  }),
  raw: defineFunction({
    doc: 'The pillar in use, without compiling it again.',
    examples: ['salt web1 pillar.raw'],
    inDaemon: true,
    args: z.object({
      key: arg.of('text').default(null).describe('One top-level key. A missing one gives an empty mapping.'),
      unmask,
    }),
    async run(args, context) {
      const pillar = await context.pillar();
      if (args.key === null || args.key === '') return pillar;
      return pillar.has(args.key) ? pillar.get(args.key) : new Map();
    },
  }),
  file_exists: defineFunction({
    doc: "Whether a file lies in this machine's pillar roots. In a pillar file, those are the master's.",
    args: z.object({
      path: arg.text.describe('The path below the roots, such as `hosts/web1.sls`.'),
      saltenv: arg.list(arg.text).optional().describe('The environments to look in; else all.'),
    }),
    async run({ path, saltenv }, { settings }) {
      const files = openPillarRoots(settings);
      for (const name of saltenv?.flatMap((names) => names.split(',')) ?? (await files.environments())) {
        if (await files.find(name.trim(), path)) return true;
      }
      return false;
    },
  }),
  filter_by: defineFunction({
    doc: 'Picks the entry of a table that fits a pillar value, as `grains.filter_by` does for a grain.',
    examples: ["salt '*' pillar.filter_by '{front: 8, back: 2}' app:tier"],
    args: z.object({
      lookup_dict: arg.mapping.describe('Entries by the pillar value. A key may be a glob.'),
      pillar: arg.text.describe('The path of the value. Of a list, the first item that fits.'),
      ...filterArgs,
    }),
    run: async (args, context) => filterBy(args, lookup(await context.pillar(), args.pillar)),
  }),
};
