import { bindArguments } from '@saltern/arguments';
import { type Context, changing, functionNamed, suggestName } from '@saltern/engine';
import type { Functions } from '@saltern/template';
import { toValue } from '@saltern/values';

/** The functions of the catalog, as the given context calls them. */
export function functionsOf(caller: () => Context): Functions {
  return {
    async has(name) {
      const { catalog } = caller();
      // A no would send a template to its default values. After a yes, the call tells what is wrong.
      return (await catalog.findFunction(name)) !== undefined || catalog.isBroken?.(name, 'functions') === true;
    },
    async suggest(name) {
      const { catalog } = caller();
      return catalog.whyMissing?.(name, 'functions') ?? suggestName(catalog, name, 'functions');
    },
    async call(name, args, kwargs) {
      const context = caller();
      const definition = await functionNamed(context.catalog, name);
      return toValue(
        await changing(context, () => definition.run(bindArguments(definition, args, kwargs, context.log), context)),
      );
    },
  };
}
