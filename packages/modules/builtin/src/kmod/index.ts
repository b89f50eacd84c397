import {
  arg,
  argsInOrder,
  type Context,
  defineFunction,
  defineState,
  itemsNamed,
  itemsReversal,
  perform,
  type Steps,
  stepsIn,
  wordArg,
} from '@saltern/kit';
import * as z from 'zod';
import * as kernel from './modules.ts';

const mod = wordArg.describe('The kernel module.');
const persist = arg.flag.default(false).describe('Also change the list of modules that are loaded at boot.');
const comment = arg.flag.default(true).describe('Comment the module out of that list, rather than delete its line.');
const stateArgs = z.object({
  name: arg.text.describe('The kernel module, unless `mods` is given.'),
  persist,
  mods: arg.list(wordArg).optional().describe('Several modules.'),
});

const namesOf = ({ name, mods }: z.output<typeof stateArgs>): string[] => mods ?? [name];

const noun = (names: readonly string[]): string => `module${names.length > 1 ? 's' : ''} ${names.join(', ')}`;
const being = (names: readonly string[], what: string): string[] =>
  names.length === 0 ? [] : [`Kernel ${noun(names)} ${names.length > 1 ? 'are' : 'is'} ${what}`];
const done = (verb: string, names: readonly string[]): string[] =>
  names.length === 0 ? [] : [`${verb} kernel ${noun(names)}`];

const reversal = itemsReversal({
  read: async (_, context) => itemsNamed(await kernel.loadedNames(context)),
  // `lsmod` lists a module before those that it needs, which can only go after it.
  async put(due, _, context) {
    const doomed = (await kernel.loadedModules(context)).filter(({ module }) => due.some(({ key }) => key === module));
    await perform(context, [
      ...doomed.map(({ module }) => kernel.unload(module, { persist: false, comment: false })),
      ...due.flatMap(({ key, was }) => (was === undefined ? [] : kernel.load(key, false))),
    ]);
  },
});

export const states = {
  present: defineState({
    doc:
      'Loads kernel modules. One that is built into the kernel counts as loaded.\n\n' +
      'An alias of loaded modules counts as loaded too. A module that an `install` rule in modprobe.d keeps ' +
      'out fails the state.\n\n' +
      'It is tested against stand-ins for `modprobe` and `lsmod`, not with real modules.',
    examples: ['br_netfilter:\n  kmod.present:\n    - persist: true'],
    reversal,
    args: stateArgs,
    async inspect(args, context) {
      const loaded = await kernel.loadedNames(context);
      const atBoot = kernel.bootNames(await kernel.readBootList(context));
      const facts = { present: [] as string[], wanted: [] as string[], unavailable: [] as string[] };
      for (const name of namesOf(args)) {
        const own = kernel.canonicalName(name);
        const found = loaded.includes(own) ? undefined : await kernel.availabilityOf(context.host, name);
        const isLoaded = !found || (found.parts.length > 0 && found.parts.every((part) => loaded.includes(part)));
        const isPresent = found?.isBuiltIn || (isLoaded && (!args.persist || atBoot.includes(own)));
        facts[isPresent ? 'present' : found?.isAvailable === false ? 'unavailable' : 'wanted'].push(name);
      }
      return facts;
    },
    plan(args, { present, wanted, unavailable }) {
      const steps = stepsIn(
        wanted.flatMap((name) => [...kernel.load(name, args.persist), { changes: { [name]: 'loaded' }, preview: {} }]),
      );
      const [kept, fails] = [being(present, 'already present'), unavailable.length > 0];
      const did = [...kept, ...being(unavailable, 'unavailable'), ...done('Loaded', wanted)].join('\n');
      const would = [...kept, ...being([...wanted, ...unavailable], 'set to be loaded')].join('\n');
      // A package may yet bring the module.
      return { steps, would, did, fails, unmet: fails && steps.length === 0 ? did : undefined };
    },
  }),
  absent: defineState({
    doc: 'Unloads kernel modules.',
    examples: ['pcspkr:\n  kmod.absent:\n    - persist: true'],
    reversal,
    args: argsInOrder('name persist comment', { ...stateArgs.shape, comment }),
    inspect: async (args, context) => [
      ...(await kernel.loadedNames(context)),
      ...(args.persist ? kernel.bootNames(await kernel.readBootList(context)) : []),
    ],
    plan(args, held) {
      const names = namesOf(args);
      const doomed = names.filter((name) => held.includes(kernel.canonicalName(name)));
      const missing = names.filter((name) => !doomed.includes(name));
      const gone = being(missing, 'already removed');
      return {
        steps: doomed.map((name) => ({ ...kernel.unload(name, args), changes: { [name]: 'removed' }, preview: {} })),
        would: [...gone, ...being(doomed, 'set to be removed')].join('\n'),
        did: [...gone, ...done('Removed', doomed)].join('\n'),
      };
    },
  }),
};

/** The modules that the steps load or unload. */
async function differenceBy(context: Context, steps: Steps): Promise<string[]> {
  const before = await kernel.loadedNames(context);
  await perform(context, steps);
  const after = await kernel.loadedNames(context);
  return [...after.filter((name) => !before.includes(name)), ...before.filter((name) => !after.includes(name))];
}

export const functions = {
  available: defineFunction({
    doc: 'The modules of the running kernel, those that are built in included.',
    run(_, { host }) {
      const folder = `/lib/modules/${host.kernel().release}`;
      const lists = ['modules.builtin', 'modules.dep'].map((list) => host.files.read(`${folder}/${list}`) ?? '');
      const names = Array.from(lists.join('\n').matchAll(/^(?:[^:\n]*\/)?([^/:\n]+)\.ko\b/gm), ([, name = '']) => name);
      return [...new Set(names.map(kernel.canonicalName))].sort();
    },
  }),
  lsmod: defineFunction({
    doc: 'The loaded modules, with their sizes and users.',
    examples: ["salt '*' kmod.lsmod"],
    run: (_, context) => kernel.loadedModules(context),
  }),
  mod_list: defineFunction({
    doc: 'The sorted names of the loaded modules.',
    args: z.object({
      only_persist: arg.flag.default(false).describe('Those that are listed for loading at boot instead.'),
    }),
    run: async ({ only_persist }, context) =>
      only_persist ? kernel.bootNames(await kernel.readBootList(context)).sort() : kernel.loadedNames(context),
  }),
  is_loaded: defineFunction({
    doc: 'Whether a module is loaded.',
    examples: ["salt '*' kmod.is_loaded br_netfilter"],
    args: z.object({ mod }),
    run: (args, context) => kernel.isLoaded(context, args.mod),
  }),
  check_available: defineFunction({
    doc: 'Whether the running kernel has a module.',
    args: z.object({ mod }),
    run: async (args, { host }) => (await kernel.availabilityOf(host, args.mod)).isAvailable,
  }),
  load: defineFunction({
    doc: 'Loads a module, and returns the names of all that were loaded for it.',
    examples: ["salt '*' kmod.load br_netfilter persist=True"],
    args: z.object({ mod, persist }),
    run: (args, context) => differenceBy(context, kernel.load(args.mod, args.persist)),
  }),
  remove: defineFunction({
    doc: 'Unloads a module, and returns the names of all that went with it.',
    examples: ["salt '*' kmod.remove pcspkr persist=True"],
    args: z.object({ mod, persist, comment }),
    run: (args, context) => differenceBy(context, [kernel.unload(args.mod, args)]),
  }),
};
