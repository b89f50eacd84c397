import type { Context } from '@saltern/engine';
import { type PythonScript, RenderError } from '@saltern/template';
import { UserError, type Value } from '@saltern/values';
import { callerIn } from './callers.ts';
import type { Caller } from './interpreter.ts';
import type { Library } from './library.ts';
import { PythonError } from './python-error.ts';

/** What a renderer in Python makes of a file. */
export async function runScript(library: Library, script: PythonScript, context: Context): Promise<Value> {
  const { renderer, path, source, variables } = script;
  const inContext = callerIn(context);
  const caller: Caller = {
    ...inContext,
    async answer(question, details) {
      if (question === 'template') return (await script.read(details[0] as string)) ?? null;
      const answer = await inContext.answer(question, details);
      if (question === 'functions') script.onReturn(details[0] as string, (answer as { value: Value }).value);
      return answer;
    },
  };
  try {
    const details = { path, source, variables };
    const returned =
      renderer === 'py'
        ? library.call('render', details, caller)
        : library.call('script', { renderer, ...details }, caller);
    return (await returned).value;
  } catch (cause) {
    if (!(cause instanceof UserError)) throw cause;
    if (!(cause instanceof PythonError)) throw new RenderError(cause.message, { place: { file: script.path }, cause });
    const hasFrames = renderer === 'py' || cause.raisedAt !== undefined;
    const message = hasFrames ? cause.traceback.trimEnd() : cause.message.replace(/^SaltRenderError: /, '');
    throw new RenderError(message, { place: cause.raisedAt ?? { file: script.path }, cause });
  }
}
