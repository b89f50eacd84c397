import { type ApplyContext, type Context, callFunction, callState } from '@saltern/engine';
import { type Loose, type Mapping, UserError, type Value } from '@saltern/values';
import type { Caller } from './interpreter.ts';

export type DefinitionKind = 'functions' | 'states';

/** A definition that stands for a Python function, with that function's file and name. */
export interface InPython {
  readonly inPython: [path: string, name: string];
}

async function find({ catalog }: Context, kind: DefinitionKind, name: string): Promise<Loose> {
  const definition = await (kind === 'states' ? catalog.findState(name) : catalog.findFunction(name));
  return definition !== undefined && ((definition as Partial<InPython>).inPython ?? true);
}

/** Answers Python's questions from a job's context: `__grains__`, `__salt__['a.b']` and the like. */
export function callerIn(context: Context | ApplyContext): Caller {
  return {
    log: context.log,
    jid: context.job.jid,
    async answer(question, details) {
      if (question === 'grains') return context.grains();
      if (question === 'pillar') return context.pillar();
      if (question === 'opts') return context.opts;
      if (question === 'find') return find(context, ...(details as [DefinitionKind, string]));
      const [name, args, kwargs, isPreview] = details as [string, Value[], Mapping, boolean];
      if (question === 'functions') return { ...(await callFunction(context, name, [...args], kwargs)) };
      if (!('state' in context)) throw new UserError('__states__ can only be called while a state runs');
      return callState(context, name, args, kwargs, isPreview);
    },
  };
}
