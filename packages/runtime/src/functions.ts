import { didYouMean, toValue, UserError } from '@saltern/data';
import { bindArguments, type Catalog, type Context, type FunctionDefinition } from '@saltern/engine';
import type { Functions } from '@saltern/template';

export class UnknownFunctionError extends UserError {}

async function suggestionFor(catalog: Catalog, fullName: string): Promise<string | undefined> {
  const [subject = '', ...rest] = fullName.split('.');
  const module = await catalog.module(subject);
  const candidates = module
    ? Object.keys(module.functions ?? {}).map((name) => `${subject}.${name}`)
    : (await catalog.moduleNames()).map((name) => [name, ...rest].join('.'));
  const hint = didYouMean(fullName, candidates);
  const meant = candidates.find((candidate) => hint?.includes(`"${candidate}"`));
  return meant !== undefined && (await catalog.findFunction(meant)) ? hint : undefined;
}

export async function requireFunction(catalog: Catalog, name: string): Promise<FunctionDefinition> {
  const definition = await catalog.findFunction(name);
  if (definition) return definition;
  throw new UnknownFunctionError(`'${name}' is not available`, { hint: await suggestionFor(catalog, name) });
}

/** The functions of the catalog, as the given context calls them. */
export function functionsOf(caller: () => Context): Functions {
  return {
    has: async (name) => (await caller().catalog.findFunction(name)) !== undefined,
    async call(name, args, kwargs) {
      const context = caller();
      const definition = await requireFunction(context.catalog, name);
      return toValue(await definition.run(bindArguments(definition, args, kwargs), context));
    },
  };
}
