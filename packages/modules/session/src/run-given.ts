import { CompileError, type Context, renderFault } from '@saltern/engine';
import { type Loose, type Mapping, mapping, str, UserError, type Value } from '@saltern/values';
import type { StateOptions } from './options.ts';
import { inLockedSession } from './session.ts';
import { renderSls, slsEnvironments } from './sls-tree.ts';

// Runs of states that the caller gives, and that are no files of the tree.

export function runData(value: Mapping, options: StateOptions, context: Context): Promise<Loose> {
  return inLockedSession(options, context, async (session) =>
    session.run(await session.loadFile({ value, placeOf: () => undefined }, false)),
  );
}

export function runChunk(low: Mapping, options: StateOptions, context: Context): Promise<Loose> {
  const [module, fun, name] = ['state', 'fun', 'name'].map((key) => low.get(key) ?? null) as [Value, Value, Value];
  const args = [...low].filter(([key]) => !str(key).startsWith('__')).map((entry) => new Map([entry]));
  const body = mapping({
    [str(module)]: [...args, str(fun)],
    __sls__: low.get('__sls__'),
    __env__: low.get('__env__'),
  });
  return runData(new Map([[str(low.get('__id__') ?? name), body]]), { ...options, isSingle: true }, context);
}

export function runTemplate(
  source: string,
  path: string | undefined,
  options: StateOptions,
  context: Context,
): Promise<Loose> {
  return inLockedSession(options, context, async (session) => {
    const { saltenv } = session.context;
    const sls = path ?? '<template-str>';
    await session.prepare();
    const environment = await slsEnvironments(session.context)();
    const file = await renderSls(environment, { source, path, saltenv, sls }).catch((error) => {
      throw error instanceof UserError ? new CompileError([renderFault(saltenv, sls, error)]) : error;
    });
    return session.run(await session.loadFile(file, true));
  });
}
