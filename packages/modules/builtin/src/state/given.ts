import { CompileError, renderFault } from '@saltern/engine';
import { arg, type Context, defineFunction } from '@saltern/kit';
import { decodeText, type Loose, type Mapping, mapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { queue, runOptions, type StateOptions, test } from './options.ts';
import { running, STATUS } from './session.ts';
import { renderSls, slsEnvironments } from './sls-tree.ts';

function runData(value: Mapping, options: StateOptions, context: Context): Promise<Loose> {
  return running(options, context, async (session) =>
    session.run(await session.loadFile({ value, placeOf: () => undefined }, false)),
  );
}

function runChunk(low: Mapping, options: StateOptions, context: Context): Promise<Loose> {
  const [module, fun, name] = ['state', 'fun', 'name'].map((key) => low.get(key) ?? null) as [Value, Value, Value];
  const args = [...low].filter(([key]) => !str(key).startsWith('__')).map((entry) => new Map([entry]));
  const body = mapping({
    [str(module)]: [...args, str(fun)],
    __sls__: low.get('__sls__'),
    __env__: low.get('__env__'),
  });
  return runData(new Map([[str(low.get('__id__') ?? name), body]]), options, context);
}

function runTemplate(
  source: string,
  path: string | undefined,
  options: StateOptions,
  context: Context,
): Promise<Loose> {
  return running(options, context, async (session) => {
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

/** `force` and the like are arguments of many states. */
const { force: _force, cache: _cache, cache_name: _cacheName, terse: _terse, ...optionsOfSingle } = runOptions;

export const single = defineFunction({
  doc: 'Runs one state function, with the arguments given.',
  args: z.object({
    fun: arg.text.describe('The state function, such as `pkg.installed`.'),
    name: arg.text.describe("The state's name."),
    test,
    queue,
    ...optionsOfSingle,
    kwargs: arg.mapping.describe('The other arguments of the state.'),
  }),
  keywords: 'kwargs',
  outputter: 'highstate',
  run({ fun, name, kwargs, ...options }, context) {
    const [state, own] = fun.split('.');
    if (own !== undefined)
      return runChunk(new Map([...kwargs, ...mapping({ state, fun: own, name })]), options, context);
    context.setExitStatus(STATUS.compileError);
    return 'Invalid function passed';
  },
});

export const low = defineFunction({
  doc: 'Runs one chunk, as `state.show_low_sls` prints them.',
  args: z.object({
    data: arg.mapping.describe('The chunk: `state`, `fun`, `name` and the other arguments.'),
    queue,
    test,
    ...runOptions,
  }),
  outputter: 'highstate',
  run({ data, ...options }, context) {
    const missing = ['state', 'fun', 'name'].filter((key) => !data.has(key));
    if (missing.length === 0) return runChunk(data, options, context);
    context.setExitStatus(STATUS.compileError);
    return missing.map((key) => `Missing "${key}" data`);
  },
});

export const high = defineFunction({
  doc: 'Runs high data, as `state.show_sls` prints it. States without an `order` are sorted by module and name.',
  args: z.object({ data: arg.mapping.describe('The declarations, by ID.'), test, queue, ...runOptions }),
  outputter: 'highstate',
  run: ({ data, ...options }, context) => runData(data, options, context),
});

export const template = defineFunction({
  doc: 'Renders and runs an SLS file that lies on the minion.',
  args: z.object({ tem: arg.text.describe("The file's path. `.sls` may be left off."), queue, test, ...runOptions }),
  outputter: 'highstate',
  run({ tem, ...options }, context) {
    const path = tem.endsWith('.sls') ? tem : `${tem}.sls`;
    const bytes = context.host.files.read(path);
    if (bytes) return runTemplate(decodeText(bytes, path), path, options, context);
    context.setExitStatus(STATUS.compileError);
    return [`Specified SLS ${path} on local filesystem cannot be found.`];
  },
});

export const templateStr = defineFunction({
  doc: 'Renders and runs the text of an SLS file.',
  args: z.object({
    tem: z.union([arg.text, arg.mapping]).meta({ type: 'text' }).describe('The text.'),
    queue,
    test,
    ...runOptions,
  }),
  outputter: 'highstate',
  // The command line has already read text without Jinja in it as YAML.
  run: ({ tem, ...options }, context) =>
    typeof tem === 'string' ? runTemplate(tem, undefined, options, context) : runData(tem, options, context),
});
