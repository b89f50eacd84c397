import { toValue, UserError } from '@saltern/data';
import {
  bindArguments,
  type Catalog,
  type Context,
  changing,
  type FunctionDefinition,
  suggestName,
} from '@saltern/engine';
import type { Functions } from '@saltern/template';

export class UnknownFunctionError extends UserError {}

/** The user has a file for the module, and the message is why that gave none. */
export class DeclinedModuleError extends UnknownFunctionError {}

export async function requireFunction(catalog: Catalog, name: string): Promise<FunctionDefinition> {
  const definition = await catalog.findFunction(name);
  if (definition) return definition;
  const reason = catalog.whyMissing?.(name, 'functions');
  if (reason !== undefined) throw new DeclinedModuleError(reason);
  throw new UnknownFunctionError(`'${name}' is not available`, { hint: await suggestName(catalog, name, 'functions') });
}

/** The functions of the catalog, as the given context calls them. */
export function functionsOf(caller: () => Context): Functions {
  return {
    has: async (name) => (await caller().catalog.findFunction(name)) !== undefined,
    suggest: (name) => suggestName(caller().catalog, name, 'functions'),
    async call(name, args, kwargs) {
      const context = caller();
      const definition = await requireFunction(context.catalog, name);
      return toValue(
        await changing(context, () => definition.run(bindArguments(definition, args, kwargs, context.log), context)),
      );
    },
  };
}
