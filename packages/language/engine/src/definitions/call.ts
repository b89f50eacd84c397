import { bindArguments } from '@saltern/arguments';
import { borrowingHint } from '@saltern/registry';
import type { Functions, Getter } from '@saltern/template';
import { didYouMean, type Mapping, toValue, UserError, type Value } from '@saltern/values';
import type { CallOrigin, Catalog, Context, FunctionDefinition } from '../context.ts';
import { changing } from '../facts.ts';

export interface CallResult {
  readonly value: Value;
  /** The exit status that the function set: that of the command, for `cmd.run`. */
  readonly status: number;
  /** For a function that runs states: whether it only previewed them, whatever made it so. */
  readonly isPreview?: boolean;
  readonly outputter?: string;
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
  const borrowable = borrowingHint(kind === 'states' ? kind : 'modules', fullName);
  if (borrowable) return borrowable;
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

/** The context as one call sees it, and so too whatever the function derives from it. */
function ofCall(context: Context, own: Pick<Context, 'origin' | 'setExitStatus' | 'setPreview'>): Context {
  return { ...context, ...own, derive: (changes) => ofCall(context.derive(changes), own) };
}

/**
 * The one way in which an execution function is called: by a job, a template, a state, a slot or Python. A function
 * that the settings forbid is not in the context's catalog.
 */
export async function callFunction(
  context: Context,
  name: string,
  args: readonly Value[],
  kwargs: Mapping,
  origin: CallOrigin = 'state',
): Promise<CallResult> {
  return callDefinition(context, await functionNamed(context.catalog, name), args, kwargs, origin);
}

/** The rest of that way, which a user's runner takes too. */
export async function callDefinition(
  context: Context,
  definition: FunctionDefinition,
  args: readonly Value[],
  kwargs: Mapping,
  origin: CallOrigin,
): Promise<CallResult> {
  const told: { status: number; isPreview?: boolean } = { status: 0 };
  const own = ofCall(context, {
    origin,
    setExitStatus(status) {
      told.status = status;
    },
    setPreview(isPreview) {
      told.isPreview = isPreview;
    },
  });
  const bound = bindArguments(definition, args, kwargs, context.log);
  const run = () => definition.run(bound, own);
  // A job's function begins with no facts, and the states that it runs must be able to keep theirs.
  const value = toValue(await (origin === 'job' || definition.onlyLooks?.(bound) ? run() : changing(context, run)));
  return { value, ...told, outputter: definition.outputter };
}

const getters = new WeakMap<object, (context: Context) => Promise<Getter>>();

/**
 * Lets templates look paths up without a call for each. It is kept beside the definition, so that a copy with another
 * `run` does not have it.
 */
export function defineGetter(
  definition: Pick<FunctionDefinition, 'doc'>,
  prepare: (context: Context) => Promise<Getter>,
): void {
  getters.set(definition, prepare);
}

const callers = new WeakMap<Functions, () => Context>();

/** The context behind a template's functions. Python needs it to hand objects from one of its modules to another. */
export const contextBehind = (functions: Functions): Context | undefined => callers.get(functions)?.();

/** The functions of a context's catalog, for a caller that wants their values alone. */
export function functionsOf(caller: () => Context, origin: CallOrigin): Functions {
  const functions: Functions = {
    async has(name) {
      const { catalog } = caller();
      // A no would send a template to its default values. After a yes, the call tells what is wrong.
      return (await catalog.findFunction(name)) !== undefined || catalog.isBroken?.(name, 'functions') === true;
    },
    async getter(name) {
      const context = caller();
      try {
        const definition = await context.catalog.findFunction(name);
        return await (definition && getters.get(definition)?.(context));
      } catch (error) {
        // The call that is made instead tells what is wrong.
        if (error instanceof UserError) return undefined;
        throw error;
      }
    },
    async suggest(name) {
      const { catalog } = caller();
      return catalog.whyMissing?.(name, 'functions') ?? suggestName(catalog, name, 'functions');
    },
    call: async (name, args, kwargs) => (await callFunction(caller(), name, args, kwargs, origin)).value,
  };
  if (origin === 'template') callers.set(functions, caller);
  return functions;
}
