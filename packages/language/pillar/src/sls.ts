import { type RenderEnvironment, renderData } from '@saltern/template';
import { expandSls, findSls } from '@saltern/tree';
import { clone, isTruthy, type Mapping, nestUnder, repr, str, type Value } from '@saltern/values';
import { type Compile, isFault, layOver, renderFailure } from './input.ts';
import { filesNeedingAllRoots } from './missing-roots.ts';

/** A pillar file as one top file entry or one include asks for it. */
interface Use {
  readonly saltenv: string;
  readonly name: string;
  readonly defaults: Mapping;
  /** The keys that its data goes under, from the top of the pillar. */
  readonly under: readonly string[];
  /** The files that led here. */
  readonly trail: readonly string[];
  readonly ignoreMissing?: boolean;
}

interface Include {
  readonly pattern: string;
  readonly key: readonly string[];
  readonly defaults?: Mapping;
}

interface Rendered {
  readonly path: string;
  readonly own: Mapping;
  readonly includes: readonly Include[];
}

const DEEPEST_INCLUDE = 100;
const MOST_INCLUDES = 50_000;
const NOTHING: Rendered = { path: '', own: new Map(), includes: [] };

/** `.x` is a neighbour of the file that says it, and each further dot goes up one folder. */
export function absoluteName(written: string, path: string): string {
  const dots = /^\.*/.exec(written)?.[0].length ?? 0;
  return (dots === 0 ? [written] : [...path.split('/').slice(0, -dots), written.slice(dots)])
    .join('.')
    .replaceAll('/', '.');
}

function includeOf(item: Value, path: string): Include | undefined {
  if (item === null || Array.isArray(item)) return undefined;
  if (!(item instanceof Map)) return { pattern: absoluteName(str(item), path), key: [] };
  const [name = null, options] = [...item][0] ?? [];
  const given = options ?? new Map();
  if (name === null || !(given instanceof Map)) return undefined;
  const [key, defaults] = [given.get('key'), given.get('defaults') ?? new Map()];
  if (!(defaults instanceof Map)) return undefined;
  return { pattern: absoluteName(str(name), path), key: isTruthy(key) ? str(key).split(':') : [], defaults };
}

/** Reads pillar SLS files with their includes. A file is rendered once for each set of `defaults`. */
export class SlsLoader {
  readonly #rendered = new Map<string, Rendered>();
  readonly #placed = new Set<string>();
  #includes = 0;

  constructor(
    private readonly compile: Compile,
    private readonly environment: RenderEnvironment,
  ) {}

  /** The data of a file that a top file names, which the caller may change. */
  load(saltenv: string, name: string, ignoreMissing: boolean): Promise<Mapping> {
    return this.#expand({ saltenv, name, defaults: new Map(), under: [], trail: [], ignoreMissing });
  }

  async #expand(use: Use): Promise<Mapping> {
    const { origins, settings, errors } = this.compile;
    const identity = repr([use.saltenv, use.name, use.defaults]);
    if (use.trail.includes(identity)) return new Map();
    if (use.trail.length > DEEPEST_INCLUDE || ++this.#includes > MOST_INCLUDES) {
      errors.push(`Pillar includes may be ${DEEPEST_INCLUDE} deep and ${MOST_INCLUDES} in all; this pillar has more`);
      return new Map();
    }
    const rendered = this.#rendered.get(identity) ?? (await this.#render(use));
    if (rendered !== NOTHING) this.#rendered.set(identity, rendered);

    // As in Salt, a file that is included again brings its own keys again, but not those of its includes.
    const placement = identity + repr([...use.under]);
    const isRepeat = use.trail.length > 0 && this.#placed.has(placement);
    this.#placed.add(placement);
    const layers: Mapping[] = [];
    for (const { pattern, key, defaults = use.defaults } of isRepeat ? [] : rendered.includes) {
      const inner = { saltenv: use.saltenv, defaults, under: [...use.under, ...key], trail: [...use.trail, identity] };
      for (const name of await expandSls(filesNeedingAllRoots(this.compile), use.saltenv, pattern)) {
        const data = await this.#expand({ ...inner, name });
        if (data.size > 0) layers.push(nestUnder(key, data) as Mapping);
      }
    }
    const own = clone(rendered.own);
    origins?.label(own, `${use.saltenv}: ${rendered.path}`);
    layers.splice(settings.pillar_includes_override_sls ? 0 : layers.length, 0, own);
    return layers.reduce((merged, layer) => layOver(this.compile, merged, layer));
  }

  async #render({ saltenv, name, defaults, ignoreMissing }: Use): Promise<Rendered> {
    const { files, settings } = this.compile;
    try {
      const file = await findSls(files, saltenv, name);
      if (!file) {
        if (ignoreMissing || settings.pillar_roots.get(saltenv)?.length === 0) return NOTHING;
        return this.#refuse(`Specified SLS '${name}' in environment '${saltenv}' is not available on the salt master`);
      }
      const { value } = await renderData({ ...file, saltenv, sls: name, variables: clone(defaults) }, this.environment);
      return this.#split(name, file.path, isTruthy(value) ? value : new Map());
    } catch (error) {
      if (!isFault(error)) throw error;
      return this.#refuse(renderFailure(this.compile, `SLS '${name}'`, error));
    }
  }

  #split(name: string, path: string, data: Value): Rendered {
    if (!(data instanceof Map)) return this.#refuse(`SLS '${name}' does not render to a dictionary`);
    const written = data.get('include');
    if (written === undefined) return { path, own: data, includes: [] };
    const own = new Map([...data].filter(([key]) => key !== 'include'));
    if (!Array.isArray(written)) {
      this.#refuse(`Include Declaration in SLS '${name}' is not formed as a list`);
      return { path, own, includes: [] };
    }
    const includes = written.flatMap((item) => includeOf(item, path) ?? []);
    if (includes.length < written.length) {
      this.#refuse(`Each include in SLS '${name}' must be a name, or a name with a mapping of 'key' and 'defaults'`);
    }
    return { path, own, includes };
  }

  #refuse(message: string): Rendered {
    this.compile.errors.push(message);
    return NOTHING;
  }
}
