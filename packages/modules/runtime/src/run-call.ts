import { ArgumentError, bindArguments } from '@saltern/arguments';
import { DeclinedModuleError, functionNamed, UnknownFunctionError } from '@saltern/engine';
import type { PythonError } from '@saltern/python';
import { describeError, isMapping, isTruthy, type Mapping, toValue, type Value } from '@saltern/values';
import { createContext } from './context.ts';
import type { MinionParts } from './parts.ts';

export interface Call {
  readonly fun: string;
  readonly args: readonly Value[];
  readonly kwargs: Mapping;
}

export interface Outcome {
  /** What the function returned; with a `fault`, the message. */
  readonly value: Value;
  readonly retcode: number;
  readonly success: boolean;
  readonly outputter?: string;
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
export async function runCall(parts: MinionParts, { fun, args, kwargs }: Call, jid: string): Promise<Outcome> {
  let retcode = 0;
  const onExitStatus = (status: number): void => {
    retcode = status;
  };
  try {
    const context = createContext(parts, { job: { jid, fun, args }, onExitStatus }, 'job');
    const definition = await functionNamed(context.catalog, fun);
    const value = toValue(await definition.run(bindArguments(definition, args, kwargs, context.log), context));
    if (retcode === 0 && ownsUpToFailing(value)) retcode = 1;
    return { value, retcode, success: retcode === 0, outputter: definition.outputter };
  } catch (error) {
    return faultOf(error, fun);
  }
}
