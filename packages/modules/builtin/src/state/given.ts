import { umaskOf } from '@saltern/engine';
import { arg, defineFunction } from '@saltern/kit';
import { queue, runChunk, runData, runOptions, runTemplate, STATUS, test } from '@saltern/session';
import { decodeText, mapping, str } from '@saltern/values';
import * as z from 'zod';

/** `force` and the like are arguments of many states. */
const { force: _force, cache: _cache, cache_name: _cacheName, terse: _terse, ...optionsOfSingle } = runOptions;

const single = defineFunction({
  doc: 'Runs one state function, with the arguments given.',
  examples: ["salt 'web*' state.single pkg.installed nginx"],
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
    const umask = kwargs.get('umask') ?? 0;
    if (own !== undefined && umaskOf(umask) !== undefined)
      return runChunk(new Map([...kwargs, ...mapping({ state, fun: own, name })]), options, context);
    context.setExitStatus(STATUS.compileError);
    return own === undefined ? 'Invalid function passed' : [`Invalid umask: ${str(umask)}`];
  },
});

const low = defineFunction({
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

const high = defineFunction({
  doc: 'Runs high data, as `state.show_sls` prints it. States without an `order` are sorted by module and name.',
  args: z.object({ data: arg.mapping.describe('The declarations, by ID.'), test, queue, ...runOptions }),
  outputter: 'highstate',
  run: ({ data, ...options }, context) => runData(data, options, context),
});

const template = defineFunction({
  doc: 'Renders and runs an SLS file that lies on the minion.',
  examples: ['salt-call state.template /root/repair.sls test=True'],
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

const templateStr = defineFunction({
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

export const functions = { high, low, single, template, template_str: templateStr };
