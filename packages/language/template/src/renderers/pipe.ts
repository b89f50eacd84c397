import type { RenderSettings } from '@saltern/config';
import type { Registry } from '@saltern/registry';
import { type Place, repr } from '@saltern/values';
import { RenderError } from '../render-error.ts';

/** Salt's other renderers. */
const UNSUPPORTED = new Set(
  'wempy genshi cheetah yamlex json5 hjson dson toml tomlmod msgpack nacl pass aws_kms'.split(' '),
);

/** Whoever forbids `py` wants no Python of the tree's to run, and these run any. */
const RUN_PYTHON = new Set(['pyobjects', 'pydsl', 'mako']);

/** The old names, such as `yaml_jinja`, put the format before the template language. */
const OLD_NAME = /^(yaml|yamlex|json)_(jinja|mako|wempy)$/;

/** The renderers that a first line such as `#!jinja|yaml` names. A script's `#!/bin/sh` names none. */
export function shebangOf(source: string): string | undefined {
  return /^#!(?!\s*\/)[ \t]*(\S[^\r\n]*)/.exec(source)?.[1];
}

/** One renderer of a pipe, with the words after its name. */
interface PipeStep {
  readonly name: string;
  readonly options: readonly string[];
}

/** One that has no use for options has no `takesOptions`, and is refused any. */
type Renderers = Registry<{ readonly takesOptions?: boolean }>;

export function parseStep(part: string, renderers: Renderers, settings: RenderSettings, place: Place): PipeStep {
  const [name = '', ...words] = part.trim().split(/\s+/);
  // Before it is looked up, which would run a user's file.
  refuseIfListed(name, settings, place);
  const renderer = renderers.find(name);
  if (renderer === undefined) {
    const problem = UNSUPPORTED.has(name) ? 'is not supported' : 'is not available';
    throw new RenderError(`The renderer ${repr(name)} ${problem}\n${renderers.hintFor(name)}`, { place });
  }
  // `yaml -o` keeps the order of keys, as it always does.
  const options = words.filter((word) => name !== 'yaml' || word !== '-o');
  if (options.length === 0 || renderer.takesOptions) return { name, options };
  throw new RenderError(`The renderer '${name}' takes no options, but was given ${repr(options.join(' '))}`, { place });
}

function refuseIfListed(name: string, settings: RenderSettings, place: Place): void {
  const { renderer_whitelist: only, renderer_blacklist: never } = settings;
  if (RUN_PYTHON.has(name) && never.includes('py'))
    throw new RenderError(
      `The renderer '${name}' runs Python, and 'py' is disallowed by the setting 'renderer_blacklist'`,
      { place },
    );
  if (!never.includes(name) && (only.length === 0 || only.includes(name))) return;
  const setting = never.includes(name) ? 'renderer_blacklist' : 'renderer_whitelist';
  throw new RenderError(`The renderer '${name}' is disallowed by the setting '${setting}'`, { place });
}

/** Reads a pipe such as `jinja | yaml`, and refuses it whole if any of its renderers is missing or disallowed. */
export function parseSteps(pipe: string, renderers: Renderers, settings: RenderSettings, place: Place): PipeStep[] {
  return pipe
    .trim()
    .replace(OLD_NAME, '$2|$1')
    .split('|')
    .map((part) => parseStep(part, renderers, settings, place));
}

export const parsePipe = (...given: Parameters<typeof parseSteps>): string[] =>
  parseSteps(...given).map(({ name }) => name);
