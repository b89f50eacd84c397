import { isSdbUri, sdbUrisIn, withSdbAnswers } from '@saltern/config';
import { arg, type Context, defineFunction, defineGetter, pathDelimiter } from '@saltern/kit';
import { compileGlob } from '@saltern/text';
import { absorb, clone, lookup, lookupParts, type Mapping, str, type Value } from '@saltern/values';
import * as z from 'zod';

const omissions = {
  omit_opts: arg.flag.default(false).describe("Pass over the minion's config."),
  omit_grains: arg.flag.default(false).describe('Pass over the grains.'),
  omit_pillar: arg.flag.default(false).describe('Pass over the pillar.'),
  omit_master: arg.flag.default(false).describe("Pass over the master's config, which `pillar_opts` puts in pillar."),
};

type Omissions = Partial<Record<keyof typeof omissions, boolean>>;

/** What `config.option` gives when nothing else has the key. */
const OPTION_DEFAULTS: Mapping = new Map([
  ['hosts.file', '/etc/hosts'],
  ['aliases.file', '/etc/aliases'],
]);

/** Where a setting may be, the strongest first. Pillar is not compiled if the caller stops before it. */
async function* storesOf(context: Context, omit: Omissions): AsyncGenerator<Mapping> {
  if (!omit.omit_opts) yield context.opts;
  if (!omit.omit_grains) yield await context.grains();
  if (!omit.omit_pillar) yield await context.pillar();
  const master = omit.omit_master ? undefined : (await context.pillar()).get('master');
  if (master instanceof Map) yield master;
}

async function weakestFirst(context: Context, omit: Omissions): Promise<Mapping[]> {
  const stores: Mapping[] = [];
  for await (const store of storesOf(context, omit)) stores.unshift(store);
  return stores;
}

/** A value of the config, with the addresses looked up that could not be when the config was read. */
async function throughSdb(value: Value, context: Context): Promise<Value> {
  const answers = new Map<string, Value>();
  for (const uri of sdbUrisIn(value)) answers.set(uri, await context.functions.call('sdb.get', [uri], new Map()));
  return answers.size > 0 ? withSdbAnswers(value, answers) : value;
}

/** On a master, an address that a minion wrote stays text, or it could ask for any of the master's secrets. */
async function followAddress(value: Value, context: Context): Promise<Value> {
  if (!isSdbUri(value)) return value;
  const isMinionsWord = async (): Promise<boolean> =>
    context.provenance?.masks.originOf(value) === 'foreign' || sdbUrisIn(await context.grains()).includes(value);
  return context.opts.get('__role') === 'master' && (await isMinionsWord()) ? value : throughSdb(value, context);
}

async function firstFound(
  context: Context,
  omit: Omissions,
  find: (store: Mapping) => Value | undefined,
  fallback: Value,
  finish: (value: Value, context: Context) => Value | Promise<Value> = (value) => value,
): Promise<Value> {
  for await (const store of storesOf(context, omit)) {
    const found = find(store);
    if (found !== undefined) return (store === context.opts ? throughSdb : finish)(found, context);
  }
  return fallback;
}

const entriesWhere = (stores: readonly Mapping[], fits: (key: string) => boolean): Mapping =>
  new Map(stores.flatMap((store) => [...store].filter(([key]) => fits(str(key)))));

const get = defineFunction({
  doc: "The value at a path in the minion's config, or else in the grains, the pillar or the master's config.",
  examples: ["salt '*' config.get nginx:port 80"],
  args: z.object({
    key: arg.of('text').describe('The key, or a path such as `nginx:port`.'),
    default: arg.of('any value').default('').describe('What to return when none of them has it.'),
    delimiter: pathDelimiter,
    merge: arg.text.optional().describe('`recurse` or `overwrite`: merge all four first, with the config winning.'),
    omit_opts: omissions.omit_opts,
    omit_pillar: omissions.omit_pillar,
    omit_master: omissions.omit_master,
    omit_grains: omissions.omit_grains,
  }),
  async run(args, context) {
    const path = str(args.key);
    if (args.merge === undefined) {
      return firstFound(context, args, (store) => lookup(store, path, args.delimiter), args.default, followAddress);
    }
    if (args.merge !== 'recurse' && args.merge !== 'overwrite') {
      context.log.warn(`Unsupported merge strategy '${args.merge}'. Falling back to 'recurse'.`);
    }
    const strategy = args.merge === 'overwrite' ? 'overwrite' : 'recurse';
    const [top = ''] = path.split(args.delimiter);
    const merged: Mapping = new Map();
    for (const store of await weakestFirst(context, args)) {
      const part = lookupParts(store, [top]);
      if (part === undefined) continue;
      const whole = store === context.opts ? await throughSdb(part, context) : part;
      absorb(merged, new Map([[top, clone(whole)]]), { strategy, mergeLists: context.settings.pillar_merge_lists });
    }
    const found = lookup(merged, path, args.delimiter);
    return found === undefined ? args.default : followAddress(found, context);
  },
});

defineGetter(get, async (context) => {
  const [grains, pillar] = [await context.grains(), await context.pillar()];
  return (path, fallback = '') => {
    for (const store of [context.opts, grains, pillar, pillar.get('master')]) {
      const found = store instanceof Map ? lookup(store, path) : undefined;
      if (found === undefined) continue;
      return (store === context.opts ? sdbUrisIn(found).length > 0 : isSdbUri(found)) ? undefined : found;
    }
    return fallback;
  };
});

const option = defineFunction({
  doc: 'Like `config.get` for one top-level key, which may hold colons.',
  examples: ["salt '*' config.option master"],
  args: z.object({
    value: arg.text.describe('The key.'),
    default: arg.of('any value').default(null).describe('What to return when it is nowhere; else empty text.'),
    ...omissions,
    omit_all: arg.flag.default(false).describe('Look only at the built-in defaults.'),
    wildcard: arg.flag.default(false).describe('The key is a glob, and the result a mapping of all that fit.'),
  }),
  async run(args, context) {
    const omit = args.omit_all ? Object.fromEntries(Object.keys(omissions).map((name) => [name, true])) : args;
    if (!args.wildcard) {
      const fallback = OPTION_DEFAULTS.get(args.value) ?? args.default ?? '';
      return firstFound(context, omit, (store) => store.get(args.value), fallback);
    }
    const found = entriesWhere([OPTION_DEFAULTS, ...(await weakestFirst(context, omit))], compileGlob(args.value));
    for (const [key, value] of found)
      if (!omit.omit_opts && context.opts.has(key)) found.set(key, await throughSdb(value, context));
    return found.size > 0 ? found : (args.default ?? found);
  },
});

/** A stronger mapping gains the keys that it lacks, and a stronger list is followed by the weaker. */
function widen(stronger: Value, weaker: Value): Value {
  if (stronger === null) return weaker;
  if (stronger instanceof Map && weaker instanceof Map) return new Map([...weaker, ...stronger]);
  return Array.isArray(stronger) && Array.isArray(weaker) ? [...stronger, ...weaker] : stronger;
}

export const functions = {
  get,
  option,
  merge: defineFunction({
    doc: "One top-level key of the minion's config, the pillar and the master's config, with mappings and lists joined.",
    args: z.object({
      value: arg.text.describe('The key.'),
      default: arg.of('any value').default('').describe('What to return when it is nowhere.'),
      omit_opts: omissions.omit_opts,
      omit_master: omissions.omit_master,
      omit_pillar: omissions.omit_pillar,
    }),
    async run(args, context) {
      const stores = await weakestFirst(context, { ...args, omit_grains: true });
      const values = stores.map((store) => store.get(args.value) ?? null).filter((value) => value !== null);
      return values.length > 0
        ? values.reduceRight<Value>(widen, null)
        : (OPTION_DEFAULTS.get(args.value) ?? args.default);
    },
  }),
  items: defineFunction({
    doc: "The minion's whole config, with defaults.",
    examples: ['salt web1 config.items'],
    run: (_args, context) => context.opts,
  }),
  dot_vals: defineFunction({
    doc: "The settings of the minion's and the master's config whose names start with a word and a dot.",
    args: z.object({ value: arg.text.describe('The word before the dot.') }),
    async run({ value }, context) {
      const stores = await weakestFirst(context, { omit_grains: true, omit_pillar: true });
      return entriesWhere(stores, (key) => key.startsWith(`${value}.`));
    },
  }),
  backup_mode: defineFunction({
    doc: 'The backup mode that a file state would use.',
    args: z.object({ backup: arg.text.default('').describe("The state's own `backup`, which wins.") }),
    run: ({ backup }, context) => backup || context.settings.backup_mode,
  }),
  manage_mode: defineFunction({
    doc: 'A file mode as text of four digits.',
    args: z.object({ mode: arg.of('file mode').describe('The mode, as a number or as text.') }),
    run: ({ mode }) =>
      mode === null
        ? null
        : str(mode)
            .replace(/^['"]*0*o?|['"]+$/g, '')
            .padStart(4, '0'),
  }),
  valid_fileproto: defineFunction({
    doc: 'Whether a URL has a scheme that Salt takes for the source of a file.',
    args: z.object({ uri: arg.text.describe('The URL.') }),
    run: ({ uri }) => /^(salt|https?|ftp|s3|swift|file):\/\//.test(uri),
  }),
};
