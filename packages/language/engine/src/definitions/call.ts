import { bindArguments } from '@saltern/arguments';
import { didYouMean, type Mapping, toValue, UserError, type Value } from '@saltern/values';
import type { Context } from '../context.ts';
import { changing } from '../facts.ts';
import type { FunctionDefinition } from './function.ts';
import type { Catalog } from './module.ts';

export interface CallResult {
  readonly value: Value;
  /** The exit status that the function would have given a job: that of the command, for `cmd.run`. */
  readonly status: number;
}

export class UnknownFunctionError extends UserError {}

/** The message is why the user's file, or the settings, gave no such module. */
export class DeclinedModuleError extends UnknownFunctionError {}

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

/** Throws a `UserError` that says why the catalog lacks the function. */
export async function functionNamed(catalog: Catalog, name: string): Promise<FunctionDefinition> {
  const definition = await catalog.findFunction(name);
  if (definition) return definition;
  const reason = catalog.whyMissing?.(name, 'functions');
  if (reason !== undefined) throw new DeclinedModuleError(reason);
  throw new UnknownFunctionError(`'${name}' is not available`, { hint: await suggestName(catalog, name, 'functions') });
}

/** Calls an execution function for a state. Unlike `context.functions`, it also tells the exit status. */
export async function callFunction(
  context: Context,
  name: string,
  args: readonly Value[],
  kwargs: Mapping,
): Promise<CallResult> {
  const definition = await functionNamed(context.catalog, name);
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
