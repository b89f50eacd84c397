import type { Registry } from '@saltern/registry';
import { clone, isMapping, type Mapping, repr, UserError, type Value } from '@saltern/values';
import type { RenderEnvironment, RenderRequest } from '../environment.ts';
import { RenderError } from '../render-error.ts';
import { parseStep } from './pipe.ts';
import { dataStage, type Renderer, refuseForeignCode, type Stage, textStage } from './stage.ts';
import { argumentsOf, fullId, rewrite, statesOf } from './stateconf-rewrite.ts';

const END_OF_CONFIG = /#\s*-+\s*end of state config\s*-+/;
const USAGE = 'Usage: #!stateconf [-Gosp] [DATA-RENDERER . TEMPLATE-RENDERER], as in #!stateconf yaml . jinja';

/** The arguments of the `stateconf.set` states of one run by ID, and what `extend` has said of them. */
interface Configs {
  readonly declared: Map<string, Mapping>;
  readonly extended: Map<string, Mapping>;
}

const configsOfRun = new WeakMap<object, Configs>();

function remember(high: Value | undefined, into: Map<string, Mapping>): void {
  for (const { id, module, list } of statesOf(high))
    if (module === 'stateconf') into.set(id, new Map(list.flatMap(argumentsOf)));
}

/** A file has its own by their short names. */
function variablesOf({ declared, extended }: Configs, sls: string): [string, Mapping][] {
  return [...declared].map(([id, config]) => [
    id.startsWith(`${sls}::`) ? id.slice(sls.length + 2) : id,
    clone(new Map([...config, ...(extended.get(id) ?? [])])),
  ]);
}

/** Gives IDs that start with a dot the file's name, adds a goal state, and lets a file's head configure its body. */
export async function renderStateconf(
  input: Stage,
  request: RenderRequest,
  environment: RenderEnvironment,
  words: readonly string[],
  renderers: Registry<Renderer>,
): Promise<Stage> {
  const { sls = '', saltenv, path: file } = request;
  const place = { file, line: 1 };
  const flagWords = words.slice(
    0,
    [...words, ''].findIndex((word) => !word.startsWith('-')),
  );
  const flags = flagWords.join('').replaceAll('-', '');
  const parts = (words.slice(flagWords.length).join(' ') || 'yaml . jinja').split(' . ');
  const isPiped = flags.includes('p');
  if (/[^Gosp]/.test(flags) || parts.length !== 2 || isPiped === (typeof input.value === 'string'))
    throw new RenderError(`Invalid use of stateconf renderer!\n${USAGE}`, { place });

  const run = environment.provenance ?? environment;
  const configs = configsOfRun.get(run) ?? { declared: new Map(), extended: new Map() };
  configsOfRun.set(run, configs);

  const render = async (stage: Stage, more: [string, Mapping][]): Promise<Stage> => {
    const folder = sls.includes('.') ? sls.split('.').slice(0, -1).join('/') : sls;
    const variables: Mapping = new Map([...(request.variables ?? []), ['sls_dir', folder || '.'], ...more]);
    const steps = parts.toReversed().map((part) => parseStep(part, renderers, environment.settings, place));
    let made = stage;
    for (const { name, options } of steps)
      made = await renderers.require(name)(made, { ...request, variables }, environment, options);
    return made;
  };

  const finish = (stage: Stage, flagsInUse: string): Stage => {
    const rewritten = (high: Value): Mapping => {
      if (!isMapping(high))
        throw new UserError(`The renderer 'stateconf' needs a mapping of states, not ${repr(high)}`);
      return rewrite(clone(high), { sls, saltenv, flags: flagsInUse });
    };
    try {
      const high = rewritten(stage.value);
      remember(high, configs.declared);
      remember(high.get('extend'), configs.extended);
      const ids = new Map(Array.from((stage.value as Mapping).keys(), (key) => [fullId(key, sls), key]));
      const written = (path: readonly Value[]) => path.map((step, at) => (at === 0 ? (ids.get(step) ?? step) : step));
      const masked = stage.masked === undefined ? undefined : rewritten(stage.masked);
      return {
        ...dataStage(high, (path) => stage.placeOf(written(path)), masked),
        placesOf: (path, most) => stage.placesOf?.(written(path), most) ?? [],
      };
    } catch (cause) {
      throw cause instanceof UserError ? new RenderError(cause.message, { place: { file }, cause }) : cause;
    }
  };

  if (isPiped) return finish(input, flags);
  refuseForeignCode(input);
  const text = input.value as string;
  const end = text.search(END_OF_CONFIG);
  if (end >= 0) finish(await render(textStage(text.slice(0, end), input.placeOfLine), []), 'G');
  return finish(await render(input, variablesOf(configs, sls)), flags);
}
