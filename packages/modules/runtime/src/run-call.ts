import { ArgumentError } from '@saltern/arguments';
import {
  callDefinition,
  callFunction,
  DeclinedModuleError,
  type FunctionDefinition,
  UnknownFunctionError,
} from '@saltern/engine';
import type { PythonError } from '@saltern/python';
import { type KindName, Registry } from '@saltern/registry';
import { describeError, isMapping, isTruthy, type Mapping, type Value } from '@saltern/values';
import { createContext } from './context.ts';
import { contextOfRunner } from './own-runners.ts';
import type { MinionParts } from './parts.ts';

export interface Call {
  readonly fun: string;
  readonly args: readonly Value[];
  readonly kwargs: Mapping;
  /** The minion that asked for it through `peer` or `peer_run`. */
  readonly peer?: string;
  /** Who asked the master for it. */
  readonly user?: string;
  readonly mustBeUndoable?: boolean;
}

export interface Outcome {
  /** What the function returned; with a `fault`, the message. */
  readonly value: Value;
  readonly retcode: number;
  readonly success: boolean;
  readonly outputter?: string;
  /** Only for a function that runs states: whether it only previewed them. */
  readonly isPreview?: boolean;
  readonly fault?: 'unavailable' | 'arguments' | 'error';
  /** For a Python exception, what a job returns in place of the message. */
  readonly jobReturn?: string;
}

const UNAVAILABLE_STATUS = 254;

/** Salt takes a false `result` or `success` in what a function returns for a failure. */
function ownsUpToFailing(value: Value): boolean {
  return isMapping(value) && ['result', 'success'].some((key) => value.has(key) && !isTruthy(value.get(key)));
}

function faultOf(error: unknown, fun: string): Outcome {
  const value = describeError(error);
  if (!(error instanceof UnknownFunctionError)) {
    const jobReturn = (error as Partial<PythonError> | undefined)?.jobReturn?.(fun);
    return {
      value,
      retcode: 1,
      success: false,
      fault: error instanceof ArgumentError ? 'arguments' : 'error',
      jobReturn,
    };
  }
  const isWhole = error.hint || error instanceof DeclinedModuleError;
  return { value: isWhole ? value : `${value}.`, retcode: UNAVAILABLE_STATUS, success: false, fault: 'unavailable' };
}

/** Runs one function as a job does. It never throws: whatever goes wrong is the outcome. */
export async function runCall(parts: MinionParts, call: Call, jid: string): Promise<Outcome> {
  const { fun, args, kwargs, peer, user, mustBeUndoable } = call;
  try {
    const context = createContext(parts, { jid, fun, args, peer, user, mustBeUndoable });
    const { value, status, ...told } = await callFunction(context, fun, args, kwargs, 'job');
    const retcode = status === 0 && ownsUpToFailing(value) ? 1 : status;
    return { value, retcode, success: retcode === 0, ...told };
  } catch (error) {
    return faultOf(error, fun);
  }
}

/** A kind of which none comes with Saltern, or none that this process could run. */
export const ownRegistry = <Definition>({ catalog, config }: MinionParts, kind: KindName): Registry<Definition> =>
  new Registry(kind, { tree: catalog.own?.<Definition>(kind) }, config.settings);

/** The same for a runner of the tree's, given the master as a minion. What it returns never decides its status. */
export async function runOwnRunner(
  parts: MinionParts,
  { fun, args, kwargs, peer }: Call,
  jid: string,
): Promise<Outcome> {
  try {
    const runner = ownRegistry<FunctionDefinition>(parts, 'runners').require(fun, `'${fun}' is not available.`);
    const context = contextOfRunner(parts, { jid, fun, args, peer });
    const { value, status, outputter } = await callDefinition(context, runner, args, kwargs, 'job');
    return { value, retcode: status, success: status === 0, outputter };
  } catch (error) {
    return faultOf(error, fun);
  }
}
