import type { RenderSettings } from '@saltern/config';
import { didYouMean, type Place, repr } from '@saltern/values';
import { RenderError } from '../render-error.ts';

export const RENDERER_NAMES = ['jinja', 'yaml', 'json', 'text', 'gpg', 'py'] as const;
export type RendererName = (typeof RENDERER_NAMES)[number];

/** Salt's other renderers. */
const UNSUPPORTED = new Set(
  'pydsl pyobjects mako wempy genshi cheetah stateconf yamlex json5 hjson dson toml tomlmod msgpack nacl pass aws_kms'.split(
    ' ',
  ),
);

/** The old names, such as `yaml_jinja`, put the format before the template language. */
const OLD_NAME = /^(yaml|yamlex|json)_(jinja|mako|wempy)$/;

/** The renderers that a first line such as `#!jinja|yaml` names. A script's `#!/bin/sh` names none. */
export function shebangOf(source: string): string | undefined {
  return /^#!(?!\s*\/)[ \t]*(\S[^\r\n]*)/.exec(source)?.[1];
}

function rendererName(part: string, place: Place): RendererName {
  const [name = '', ...options] = part.trim().split(/\s+/);
  const known = RENDERER_NAMES.find((candidate) => candidate === name);
  if (known && options.length === 0) return known;
  if (known)
    throw new RenderError(`The renderer '${name}' takes no options, but was given ${repr(options.join(' '))}`, {
      place,
    });
  const problem = UNSUPPORTED.has(name) ? 'is not supported' : 'is not available';
  const hint =
    didYouMean(name, UNSUPPORTED.has(name) ? [] : RENDERER_NAMES) ?? `There are: ${RENDERER_NAMES.join(', ')}.`;
  throw new RenderError(`The renderer ${repr(name)} ${problem}\n${hint}`, { place });
}

function permitted(name: RendererName, settings: RenderSettings, place: Place): RendererName {
  const { renderer_whitelist: only, renderer_blacklist: never } = settings;
  if (!never.includes(name) && (only.length === 0 || only.includes(name))) return name;
  const setting = never.includes(name) ? 'renderer_blacklist' : 'renderer_whitelist';
  throw new RenderError(`The renderer '${name}' is disallowed by the setting '${setting}'`, { place });
}

/** Reads a pipe such as `jinja | yaml`, and refuses it whole if any of its renderers is missing or disallowed. */
export function parsePipe(pipe: string, settings: RenderSettings, place: Place): RendererName[] {
  return pipe
    .trim()
    .replace(OLD_NAME, '$2|$1')
    .split('|')
    .map((part) => permitted(rendererName(part, place), settings, place));
}
