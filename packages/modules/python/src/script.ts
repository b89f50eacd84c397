import type { Context } from '@saltern/engine';
import { type PythonScript, RenderError } from '@saltern/template';
import { UserError, type Value } from '@saltern/values';
import { callerIn } from './callers.ts';
import type { Library } from './library.ts';
import { PythonError } from './python-error.ts';

/** What `run()` of a `#!py` file returns. */
export async function runScript(library: Library, script: PythonScript, context: Context): Promise<Value> {
  try {
    return (await library.call('render', { ...script }, callerIn(context))).value;
  } catch (cause) {
    if (!(cause instanceof UserError)) throw cause;
    if (!(cause instanceof PythonError)) throw new RenderError(cause.message, { place: { file: script.path }, cause });
    throw new RenderError(cause.traceback.trimEnd(), { place: cause.raisedAt ?? { file: script.path }, cause });
  }
}
