import {
  type ApplyContext,
  type Catalog,
  type Context,
  callDefinition,
  callState,
  functionNamed,
} from '@saltern/engine';
import { type Loose, type Mapping, UserError, type Value } from '@saltern/values';
import type { Caller } from './interpreter.ts';

type DefinitionKind = 'functions' | 'states';

/** A definition that stands for a Python function, with that function's file and name. */
export interface InPython {
  readonly inPython: [path: string, name: string];
}

export interface CatalogWithOurs extends Catalog {
  /** Only the built-in modules, for `import salt.modules.x` in a file that replaces `x`. */
  ours?(): Catalog;
}

async function find(catalog: Catalog, kind: DefinitionKind, name: string): Promise<Loose> {
  const definition = await (kind === 'states' ? catalog.findState(name) : catalog.findFunction(name));
  if (definition) return (definition as Partial<InPython>).inPython ?? true;
  // A no would send the code to its default values. After a yes, the call tells what is wrong.
  if (catalog.isBroken?.(name, kind)) return true;
  if (kind !== 'states' || !name.endsWith('.mod_watch')) return false;
  const { states = {} } = (await catalog.module(name.slice(0, name.indexOf('.')))) ?? {};
  return Object.values(states).some(({ onWatch }) => onWatch !== undefined);
}

async function answer(
  context: Context | ApplyContext,
  catalog: CatalogWithOurs,
  question: string,
  details: Value[],
): Promise<Loose> {
  if (question === 'grains') return context.grains();
  if (question === 'pillar') return context.pillar();
  if (question === 'opts') return context.opts;
  if (question === 'ours') return answer(context, catalog.ours?.() ?? catalog, details[0] as string, details.slice(1));
  if (question === 'find') return find(catalog, ...(details as [DefinitionKind, string]));
  const [name, args, kwargs, isPreview] = details as [string, Value[], Mapping, boolean];
  if (question === 'functions')
    return { ...(await callDefinition(context, await functionNamed(catalog, name), [...args], kwargs, 'state')) };
  if (question === 'runners') {
    if (!context.runner) throw new UserError('Only code that runs on the master can call a runner');
    return context.runner(name, [...args], kwargs);
  }
  if (!('state' in context)) throw new UserError('__states__ can only be called while a state runs');
  return callState({ ...context, catalog }, name, args, kwargs, isPreview);
}

/** Answers Python's questions from a job's context: `__grains__`, `__salt__['a.b']` and the like. */
export const callerIn = (context: Context | ApplyContext): Caller => ({
  log: context.log,
  jid: context.job.jid,
  answer: (question, details) => answer(context, context.catalog, question, details),
});

/** The same caller with these of `grains`, `pillar` and `opts`. */
export const seeing = (caller: Caller, data: Readonly<Record<string, () => Mapping>>): Caller => ({
  ...caller,
  answer: async (question, details) => data[question]?.() ?? caller.answer(question, details),
});
