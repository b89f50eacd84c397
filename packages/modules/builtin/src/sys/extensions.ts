import { BUILT_IN_RETURNERS } from '@saltern/jobs';
import { arg, type Context, defineFunction, type FunctionDefinition, masterOf } from '@saltern/kit';
import { Registry, tableSource } from '@saltern/registry';
import { matchesGlob } from '@saltern/text';
import { compareText, type Loose, str } from '@saltern/values';
import * as z from 'zod';

const moduleOf = (name: string): string => name.split('.')[0] ?? name;
const modulesOf = (names: string[]): string[] => [...new Set(names.map(moduleOf))];

type Fits = (name: string) => boolean;

function listing(doc: string, answer: (fits: Fits, context: Context) => Loose | Promise<Loose>): FunctionDefinition {
  return defineFunction({
    doc,
    args: z.object({ args: arg.list(arg.text).describe('Modules, full names or globs. Without any, all.') }),
    rest: 'args',
    run: ({ args }, context) =>
      answer(
        (name) => args.length === 0 || args.some((pattern) => pattern === moduleOf(name) || matchesGlob(pattern, name)),
        context,
      ),
  });
}

const ourReturners = tableSource<unknown>(new Map(BUILT_IN_RETURNERS.map((name) => [name, name])));

const returners = (fits: Fits, { catalog, settings }: Context): string[] =>
  new Registry('returners', { tree: catalog.own?.('returners'), ours: ourReturners }, settings)
    .names()
    .map((name) => `${name}.returner`)
    .filter(fits);

const runnerDocs = async (fits: Fits, context: Context) =>
  new Map([...(await masterOf(context, 'A list of runners').runnerDocs())].filter(([name]) => fits(str(name))));

const runners = async (fits: Fits, context: Context): Promise<string[]> =>
  [...(await runnerDocs(fits, context)).keys()].map(str).sort(compareText);

export const functions = {
  list_renderers: listing('The sorted names of the renderers.', async (fits, context) => {
    const { renderersOf } = await import('@saltern/template');
    return renderersOf({ own: context.catalog.own, settings: context.settings }).names().filter(fits);
  }),
  list_returners: listing('The sorted names of the returners.', (fits, context) => modulesOf(returners(fits, context))),
  list_returner_functions: listing('The same, each as `NAME.returner`.', returners),
  list_runners: listing("The sorted modules of the master's built-in runners.", async (fits, context) =>
    modulesOf(await runners(fits, context)),
  ),
  list_runner_functions: listing("The sorted names of the master's built-in runners.", runners),
  runner_doc: {
    ...listing("The documentation of the master's built-in runners, by name.", runnerDocs),
    examples: ['salt web1 sys.runner_doc jobs.lookup_jid'],
  },
};
