import { parseYaml } from '@saltern/codecs';
import { BoundedCache } from '@saltern/template';
import { type Mapping, str, UserError, type Value } from '@saltern/values';

/** What a node or class file says. It is shared between compiles, so nothing may change it. */
export interface Sections {
  readonly classes: readonly string[];
  readonly states: readonly string[];
  readonly pillars: Mapping;
  readonly environment?: string;
}

export const NO_SECTIONS: Sections = { classes: [], states: [], pillars: new Map() };

const isName = (value: Value): boolean => value !== null && !(value instanceof Map) && !Array.isArray(value);

function namesIn(file: Mapping, key: string): string[] {
  const names = file.get(key) ?? [];
  if (!Array.isArray(names)) throw new UserError(`'${key}' must be a list`);
  if (!names.every(isName)) throw new UserError(`'${key}' must be a list of names`);
  return names.map(str);
}

export function sectionsOf(file: Value): Sections {
  if (file === null) return NO_SECTIONS;
  if (!(file instanceof Map)) throw new UserError('the file must be a mapping');
  const classes = namesIn(file, 'classes');
  const states = namesIn(file, file.has('states') ? 'states' : 'applications');
  const pillarsKey = file.has('pillars') ? 'pillars' : 'parameters';
  const pillars = file.get(pillarsKey) ?? new Map();
  if (!(pillars instanceof Map)) throw new UserError(`'${pillarsKey}' must be a mapping`);
  const environment = file.get('environment') ?? '';
  if (!isName(environment)) throw new UserError("'environment' must be text");
  return { classes, states, pillars, environment: str(environment) || undefined };
}

const parsed = new BoundedCache<Sections>(8_000_000);

/** Reads rendered text. Most classes render alike for every node, so the results are remembered by that text. */
export const parseSections = (text: string): Sections => parsed.obtain(text, () => sectionsOf(parseYaml(text)));
