import { didYouMean, type Mapping, toValue, UserError, type Value } from '@saltern/data';
import type { Context } from '../context.ts';
import { changing } from '../recent-looks.ts';
import { bindArguments } from './binding.ts';
import type { Catalog } from './module.ts';

export interface CallResult {
  readonly value: Value;
  /** The exit status that the function would have given a job: that of the command, for `cmd.run`. */
  readonly status: number;
}

/** What a name that the catalog lacks may have meant. */
export async function suggestName(
  catalog: Catalog,
  fullName: string,
  kind: 'functions' | 'states',
): Promise<string | undefined> {
  const [moduleName = '', own = ''] = fullName.split('.');
  const module = await catalog.module(moduleName);
  if (module) return didYouMean(own, Object.keys(module[kind] ?? {}))?.replace('"', `"${moduleName}.`);
  const meant = didYouMean(moduleName, await catalog.moduleNames())?.split('"')[1];
  const members = meant === undefined ? undefined : (await catalog.module(meant))?.[kind];
  return members && Object.hasOwn(members, own) ? `Did you mean "${meant}.${own}"?` : undefined;
}

/** Calls an execution function for a state. Unlike `context.functions`, it also tells the exit status. */
export async function callFunction(
  context: Context,
  name: string,
  args: readonly Value[],
  kwargs: Mapping,
): Promise<CallResult> {
  const definition = await context.catalog.findFunction(name);
  if (definition === undefined) {
    throw new UserError(`'${name}' is not available`, { hint: await suggestName(context.catalog, name, 'functions') });
  }
  let status = 0;
  const setExitStatus = (given: number): void => {
    status = given;
  };
  const value = await changing(context, () =>
    definition.run(bindArguments(definition, args, kwargs, context.log), {
      ...context,
      origin: 'state',
      setExitStatus,
    }),
  );
  return { value: toValue(value), status };
}
