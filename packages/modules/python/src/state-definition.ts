import { arg } from '@saltern/arguments';
import {
  type Applied,
  type ApplyContext,
  type RunningState,
  refused,
  type StateDefinition,
  type Step,
  stateKeywords,
} from '@saltern/engine';
import { isMapping, isTruthy, type Mapping, mapping, repr, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { callerIn, type InPython } from './callers.ts';
import { PythonError } from './python-error.ts';
import type { PythonFunction } from './python-function.ts';

interface PythonStep extends Step {
  readonly named: Mapping;
}

/** No Python parameter can have this name. */
const OTHERS = 'other arguments';
/** The global arguments that a function takes over by naming them. A guard or `no_log` stays the engine's. */
const MAY_BE_TAKEN_OVER = ['runas', 'umask', 'saltenv'];
const REQUIRED_KEYS = ['name', 'result', 'changes', 'comment'];

const exception = (words: string): UserError => new UserError(`An exception occurred in this state: ${words}`);

function appliedFrom(returned: Value): Applied {
  if (!isMapping(returned)) throw exception('Malformed state return. Data must be a dictionary type.');
  const missing = REQUIRED_KEYS.filter((key) => !returned.has(key));
  if (missing.length > 0)
    throw exception(`The following keys were not present in the state return: ${missing.join(', ')}.`);
  const [result = null, changes, comment = ''] = ['result', 'changes', 'comment'].map((key) => returned.get(key));
  if (!isMapping(changes)) throw exception("'Changes' should be a dictionary.");
  const told = ['result', 'changes', 'comment', 'warnings'];
  return {
    result: result === null ? null : isTruthy(result),
    changes,
    comment: [comment].flat().map(str).join('\n'),
    warnings: [returned.get('warnings') ?? []].flat().map(str),
    fields: Object.fromEntries([...returned].filter(([key]) => !told.includes(str(key)))),
  };
}

function reactionArguments({ fun, triggers }: RunningState): Mapping {
  const watch = triggers.map(({ module, name, sls, id, fun }) => ({
    state: module,
    name,
    __sls__: sls,
    __id__: id,
    fun,
  }));
  return mapping({ sfun: fun, __reqs__: { watch } });
}

async function run(own: PythonFunction, given: Mapping, context: ApplyContext, isReaction: boolean): Promise<Applied> {
  const { signature, call } = own;
  const { state, saltenv } = context;
  const all = new Map([...given, ...(isReaction ? reactionArguments(state) : [])]);
  const accepted = [...all].filter(([key]) => signature.keywords !== undefined || signature.names(str(key)));
  const where = { state: state.module, __sls__: state.sls ?? null, __env__: saltenv, __id__: state.id };
  const low = new Map([...all, ...mapping({ ...where, fun: isReaction ? own.name : state.fun })]);
  try {
    return appliedFrom((await call('state', { ...signature.spread(new Map(accepted)), low }, callerIn(context))).value);
  } catch (error) {
    throw error instanceof PythonError ? exception(error.traceback) : error;
  }
}

/** A Python state looks at `__opts__['test']` itself, so its one step is the same in a preview. */
function definitionOf(own: PythonFunction, isReaction: boolean): StateDefinition {
  const { signature } = own;
  const ofEngine = stateKeywords().filter((name) => !MAY_BE_TAKEN_OVER.includes(name));
  const isOwn = (name: string): boolean =>
    signature.names(name) && !ofEngine.includes(name) && !(isReaction && name === 'sfun');
  const declared = Object.entries(signature.shape()).filter(([name]) => isOwn(name));
  const perform = ({ named }: PythonStep, context: ApplyContext) => run(own, named, context, isReaction);
  return {
    doc: signature.doc ?? '',
    args: z.object({ name: arg.value, ...Object.fromEntries(declared), [OTHERS]: arg.mapping }),
    keywords: OTHERS,
    inspect: (_args, { state }) => `${state.module}.${state.fun}`,
    plan({ [OTHERS]: others, ...args }, fullName) {
      const [unknown] = (others as Mapping).keys();
      if (unknown !== undefined && signature.keywords === undefined && !isReaction)
        return refused(`${repr(unknown)} is an invalid keyword argument for '${fullName}'`);
      const named = new Map([...mapping(args as Record<string, Value>), ...(others as Mapping)]);
      return { steps: [{ named } as PythonStep], would: '', did: '' };
    },
    apply: perform,
    rehearse: perform,
  };
}

/** A function of `_states/`, as the catalog holds it. `reaction` is its file's `mod_watch`. */
export function stateDefinition(own: PythonFunction, reaction: PythonFunction | undefined): StateDefinition & InPython {
  return Object.assign(definitionOf(own, false), {
    onWatch: reaction && definitionOf(reaction, true),
    inPython: [own.path, own.name] as InPython['inPython'],
    asWritten: own.signature.asWritten(),
  });
}
