import {
  arg,
  argsInOrder,
  CannotUndo,
  type Context,
  defineFunction,
  defineResource,
  itemsNamed,
  itemsReversal,
  operand,
  perform,
  type Step,
  step,
  withoutEndSlash,
} from '@saltern/kit';
import { splitWords } from '@saltern/values';
import * as z from 'zod';
import {
  askGem,
  changingSource,
  findGem,
  type Gem,
  gemFor,
  gemStep,
  hasGem,
  installArgs,
  installing,
  listSources,
  type Place,
  placeArgs,
  uninstalling,
} from './tool.ts';

const gems = arg
  .list(arg.text)
  .transform((all) => all.flatMap(splitWords))
  .refine((all) => all.length > 0, 'must name a gem')
  .meta({ type: 'list of texts' })
  .describe('The gems, as a list or with blanks between them.');
const source_uri = arg.text.describe('The URL of the source.');

const change = async (context: Context, place: Place, stepFor: (gem: Gem) => Step): Promise<string> =>
  (await perform(context, [stepFor(gemFor(context, place))])).trimEnd();

const ask = (context: Context, place: Place, ...words: string[]) => askGem(context, gemFor(context, place), ...words);

const sourceFunction = (verb: 'add' | 'remove', doc: string) =>
  defineFunction({
    doc,
    args: z.object({ source_uri, ...placeArgs }),
    run: (args, context) => change(context, args, (gem) => changingSource(gem, verb, args.source_uri)),
  });

export const functions = {
  install: defineFunction({
    doc: "Installs gems, and returns gem's words.",
    examples: ['salt web1 gem.install bundler'],
    args: argsInOrder('gems ruby gem_bin runas', { gems, ...placeArgs, ...installArgs }),
    run: (args, context) => change(context, args, (gem) => installing(gem, args.gems, args)),
  }),
  uninstall: defineFunction({
    doc: 'Removes all versions of gems, with their programs.',
    examples: ["salt '*' gem.uninstall bundler"],
    args: z.object({ gems, ...placeArgs }),
    run: (args, context) => change(context, args, (gem) => uninstalling(gem, args.gems)),
  }),
  update: defineFunction({
    doc: 'Installs the latest versions of gems.',
    examples: ["salt '*' gem.update bundler"],
    args: z.object({ gems, ...placeArgs }),
    run: (args, context) => change(context, args, (gem) => gemStep(gem, 'update', ...args.gems.map(operand))),
  }),
  update_system: defineFunction({
    doc: 'Updates RubyGems itself.',
    args: z.object({ version: arg.text.default('').describe('By default the latest.'), ...placeArgs }),
    run: (args, context) =>
      change(context, args, (gem) => gemStep(gem, 'update', args.version ? `--system=${args.version}` : '--system')),
  }),
  version: defineFunction({
    doc: 'Returns the version of RubyGems.',
    args: z.object(placeArgs),
    run: async (args, context) => /^\d\S*/m.exec(await ask(context, args, '--version'))?.[0],
  }),
  list: defineFunction({
    doc: 'Returns the installed gems, each with its versions.',
    examples: ['salt web1 gem.list'],
    args: z.object({ prefix: arg.text.default('').describe('Only those that fit this pattern.'), ...placeArgs }),
    async run(args, context) {
      const output = await ask(context, args, 'list', ...(args.prefix ? [operand(args.prefix)] : []));
      return new Map(
        Array.from(output.matchAll(/^(\S+) \((.+)\)/gm), ([, name = '', all = '']) => [name, all.split(', ')]),
      );
    },
  }),
  list_upgrades: defineFunction({
    doc: 'Returns the gems that can be upgraded, with their new versions.',
    args: z.object(placeArgs),
    async run(args, context) {
      const found = (await ask(context, args, 'outdated')).matchAll(/^(\S+) \(\S+ < (\S+)\)/gm);
      return Object.fromEntries(Array.from(found, ([, name, latest]) => [name, latest]));
    },
  }),
  sources_add: sourceFunction('add', 'Adds a source of gems.'),
  sources_remove: sourceFunction('remove', 'Removes a source of gems.'),
  sources_list: defineFunction({
    doc: 'Returns the sources of gems.',
    args: z.object(placeArgs),
    run: (args, context) => listSources(context, gemFor(context, args)),
  }),
};

const place = { ruby: placeArgs.ruby, user: placeArgs.runas, gem_bin: placeArgs.gem_bin };
const { version, ...options } = installArgs;
const report = (name: string, done: string, would: string, did: string) => ({
  would,
  did,
  changes: { [name]: done },
  preview: {},
});
/** An earlier state may bring what is missing, so only a real run fails for it. */
const using = (gem: Gem | string, stepFor: (gem: Gem) => Step): Step[] => [
  typeof gem === 'string' ? step.verify(() => gem) : stepFor(gem),
];

/** Versions lie side by side, so an undo only removes the new ones, with the gems that they brought. */
const reversal = itemsReversal<Place>({
  async read(args, context) {
    const listed = (await askGem(context, gemFor(context, args), 'list', '--local')).matchAll(/^(\S+) \((.+)\)/gm);
    return itemsNamed(
      [...listed].flatMap(([, name, all = '']) => all.split(', ').map((one) => `${name}:${/\d\S*/.exec(one)?.[0]}`)),
    );
  },
  put(due, args, context) {
    const gone = due.find(({ was }) => was !== undefined);
    if (gone) throw new CannotUndo(`it is not known which source ${gone.key} came from`);
    return change(context, args, (one) =>
      gemStep(one, 'uninstall', ...due.map(({ key }) => key), '--executables', '--ignore-dependencies'),
    );
  },
});

const gem = defineResource({
  noun: 'Gem',
  docs: {
    present: `Ensures that a gem is installed.

\`gem\` itself judges \`version\`. A login in \`source\` or \`proxy\` reaches it through a private file.

RVM or rbenv is used if it is in \`/usr/local\` or, for another \`user\`, in that user's home. Without either, \`ruby\` fails the state.`,
    absent: 'Ensures that no version of a gem is installed.',
  },
  examples: ["bundler:\n  gem.installed:\n    - version: '~> 2.4'", 'rails: gem.removed'],
  identity: { name: arg.text.describe('The name of the gem.'), ...place },
  attributes: { version },
  options,
  order: { present: 'name ruby gem_bin user' },
  reversal,
  async from(args, context) {
    const tool = findGem(context, args);
    if (typeof tool === 'string') return { tool };
    const listing = await askGem(context, tool, 'list', '--exact', operand(args.name));
    const latest = /^\S+ \((?:default: )?([^\s,)]+)/m.exec(listing)?.[1];
    const isEnough = latest === args.version || !latest || !args.version;
    return { tool, latest, fits: isEnough || (await hasGem(context, tool, args.name, args.version)) };
  },
  read: (_, { latest }) => (latest === undefined ? undefined : { version: latest }),
  matches: (_, __, { fits }) => fits === true,
  create: (args, { tool }) => using(tool, (one) => installing(one, [args.name], args)),
  remove: ({ name }, _, { tool }) => [
    ...using(tool, (one) => uninstalling(one, [name])),
    // gem ends with 0 when it leaves alone a gem that comes with Ruby, or lies in another of its folders.
    step.verify(async (context) => (await hasGem(context, tool as Gem, name)) && 'Could not remove gem.'),
  ],
  wording: {
    kept: ({ version = '' }) =>
      /^[<>~!]/.test(version) ? 'Installed Gem meets version requirements.' : 'Gem is already installed.',
    created: ({ name }) =>
      report(name, 'Installed', `The gem ${name} would have been installed`, 'Gem was successfully installed'),
    removed: ({ name }) =>
      report(name, 'Removed', `The gem ${name} would have been removed`, 'Gem was successfully removed.'),
    missing: () => 'Gem is not installed.',
  },
});

const source = defineResource({
  noun: 'Gem source',
  docs: {
    present: `Ensures that gem has a source.

A URL with a login is refused, since other users could read it on \`gem\`'s command line.`,
    absent: 'Ensures that gem does not have a source.',
  },
  identity: { name: source_uri, ...place },
  async from(args, context) {
    const tool = findGem(context, args);
    const all = typeof tool === 'string' ? [] : await listSources(context, tool);
    return { tool, url: all.find((url) => withoutEndSlash(url) === withoutEndSlash(args.name)) };
  },
  read: (_, { url }) => (url === undefined ? undefined : {}),
  create: ({ name }, { tool }) => using(tool, (one) => changingSource(one, 'add', name)),
  remove: ({ name }, _, { tool, url = name }) => using(tool, (one) => changingSource(one, 'remove', url)),
  wording: {
    kept: () => 'Gem source is already added.',
    created: ({ name }) =>
      report(name, 'Installed', `The gem source ${name} would have been added.`, 'Gem source was successfully added.'),
    removed: ({ name }) =>
      report(name, 'Removed', 'The gem source would have been removed.', 'Gem source was successfully removed.'),
    missing: () => 'Gem source is already removed.',
  },
});

export const states = {
  installed: gem.present,
  removed: { ...gem.absent, reversal: undefined, undoable: 'no' as const },
  sources_add: { ...source.present, examples: ['https://gems.example.com: gem.sources_add'] },
  sources_remove: { ...source.absent, examples: ['https://gems.example.com: gem.sources_remove'] },
};
