import type { RenderSettings } from '@saltern/config';
import type { Registry } from '@saltern/registry';
import { type Place, repr } from '@saltern/values';
import { RenderError } from '../render-error.ts';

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

function rendererName(part: string, renderers: Registry<unknown>, settings: RenderSettings, place: Place): string {
  const [name = '', ...options] = part.trim().split(/\s+/);
  // Before it is looked up, which would run a user's file.
  refuseIfListed(name, settings, place);
  if (renderers.find(name) === undefined) {
    const problem = UNSUPPORTED.has(name) ? 'is not supported' : 'is not available';
    throw new RenderError(`The renderer ${repr(name)} ${problem}\n${renderers.hintFor(name)}`, { place });
  }
  if (options.length === 0) return name;
  throw new RenderError(`The renderer '${name}' takes no options, but was given ${repr(options.join(' '))}`, { place });
}

function refuseIfListed(name: string, settings: RenderSettings, place: Place): void {
  const { renderer_whitelist: only, renderer_blacklist: never } = settings;
  if (!never.includes(name) && (only.length === 0 || only.includes(name))) return;
  const setting = never.includes(name) ? 'renderer_blacklist' : 'renderer_whitelist';
  throw new RenderError(`The renderer '${name}' is disallowed by the setting '${setting}'`, { place });
}

/** Reads a pipe such as `jinja | yaml`, and refuses it whole if any of its renderers is missing or disallowed. */
export function parsePipe(
  pipe: string,
  renderers: Registry<unknown>,
  settings: RenderSettings,
  place: Place,
): string[] {
  return pipe
    .trim()
    .replace(OLD_NAME, '$2|$1')
    .split('|')
    .map((part) => rendererName(part, renderers, settings, place));
}
