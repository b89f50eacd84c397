import { basename, dirname, join, resolve } from 'node:path';
import { parseYaml } from '@saltern/codecs';
import { type Functions, type RenderEnvironment, readDocument, renderDocument, trusted } from '@saltern/template';
import { bytesOf, localDisk } from '@saltern/tree';
import {
  clone,
  decodeText,
  isMapping,
  lookup,
  type Mapping,
  mapping,
  str,
  UserError,
  type Value,
} from '@saltern/values';
import { type Compile, renderFailure } from '../input.ts';
import { listedFiles } from './listing.ts';
import { stacked } from './merge.ts';

const TRAVERSE = 'stack.traverse';
/** A variable cannot hold a function, so a template that wants this one begins by making it. */
const STACK_TOOLS = `{% set __stack__ = {'traverse': salt['${TRAVERSE}'], 'cfg_path': __cfg_path__} %}`;

/** The paths as they are given, or those that a mapping chooses by a grain, a pillar value or a setting. */
function configsOf(written: Value, { grains, pillar, opts }: RenderEnvironment, environment: string): string[] {
  if (!isMapping(written)) return [written ?? []].flat().map(str);
  const stores = mapping({ grains, pillar, opts });
  return [...written].flatMap(([selector, choices]) => {
    if (!/^(grains|pillar|opts):/.test(str(selector)) || !isMapping(choices))
      throw new UserError(`'${str(selector)}' must start with grains:, pillar: or opts:, and map values to files`);
    const value = lookup(stores, str(selector)) ?? null;
    const chosen = choices.get(value) ?? (value === environment ? choices.get('__env__') : undefined);
    const paths = [chosen ?? []].flat().map(str);
    if (/^\.\.?$|\//.test(environment) && paths.some((path) => path.includes('__env__')))
      throw new UserError(`'${environment}' cannot take the place of __env__`);
    return paths.map((path) => path.split('__env__').join(environment));
  });
}

const withTraverse = (functions: Functions): Functions => ({
  ...functions,
  has: async (name) => name === TRAVERSE || functions.has(name),
  async call(name, args, kwargs) {
    if (name !== TRAVERSE) return functions.call(name, args, kwargs);
    const [data = null, key = '', fallback = kwargs.get('default'), delimiter = kwargs.get('delimiter')] = args;
    const found = lookup(data, str(key), str(delimiter ?? ':'));
    return found === undefined ? (fallback ?? null) : found;
  },
});

async function addConfig(compile: Compile, config: string, whole: RenderEnvironment, start: Mapping): Promise<Mapping> {
  const { id, grains, provenance } = compile;
  // No snapshot has these files.
  const disk = compile.disk.isWhole ? compile.disk : localDisk;
  const folder = dirname(config);
  const read = (path: string): string | undefined => {
    const file = path.split('/').includes('..') ? undefined : disk.resolve(join(folder, path));
    const text = file?.kind === 'file' ? decodeText(bytesOf(disk.file(file.realPath)), path) : undefined;
    return text?.includes('__stack__') ? STACK_TOOLS + text.replace(/^\ufeff/, '') : text;
  };
  const environment: RenderEnvironment = {
    ...whole,
    // As in Salt, the config's Jinja options do not apply.
    settings: { ...whole.settings, jinja_env: new Map(), jinja_trim_blocks: false, jinja_lstrip_blocks: false },
    functions: withTraverse(whole.functions),
    readTemplate: async (path) => read(path),
  };
  const names = { minion_id: id, __grains__: grains, __opts__: whole.opts, __cfg_path__: config };
  let [stack, current] = [start, basename(config)];
  const render = () => {
    const variables = mapping({ ...names, pillarenv: compile.pillarenv ?? null, ymlpath: join(folder, current) });
    const source = trusted(read(current) ?? '', compile);
    const request = { source, path: current, saltenv: 'base', variables: variables.set('stack', stack), lenient: true };
    return renderDocument(request, environment);
  };
  if (read(current) === undefined) throw new UserError(`there is no file ${config}`);
  try {
    for (current of listedFiles(await render(), folder, disk, grains)) {
      const { text, masked = text } = await render();
      const data = provenance ? readDocument(text, masked, parseYaml, provenance).value : parseYaml(text);
      if (isMapping(data)) stack = stacked(stack, clone(data));
      else if (data !== null) throw new UserError('It must be a mapping');
    }
    return stack;
  } catch (error) {
    throw error instanceof UserError ? new UserError(renderFailure(compile, `'${current}'`, error)) : error;
  }
}

/** PillarStack: each config lists files, which see what the earlier ones gave as `stack`. */
export async function stackPillar(compile: Compile, written: Value, earlier: Mapping): Promise<Mapping> {
  const { pillarenv, saltenv } = compile;
  const plain = compile.environmentFor(clone(earlier), compile.files);
  const opts = new Map([...plain.opts, ...mapping({ pillarenv, saltenv })]);
  const environment = { ...plain, opts };
  let stack: Mapping = new Map();
  for (const config of configsOf(written, environment, pillarenv ?? saltenv ?? 'base'))
    stack = await addConfig(compile, resolve(config), environment, stack);
  return stack;
}
