// The ways in which Salt's arguments spell what the Engine API takes. Each throws a `UserError` for what it cannot read.
import { arg } from '@saltern/kit';
import { splitShellWords } from '@saltern/text';
import { isMapping, type Mapping, str, toPlain, UserError, type Value } from '@saltern/values';
import * as z from 'zod';

export type Notation<T = unknown> = (value: Value) => T;

export type Types = Parameters<typeof arg.of>;

/** `types` is for a notation that is not in `TYPES`. */
export const argOf = <T>(read: Notation<T>, doc: string, types: Types = ['list of texts', 'mapping']) =>
  arg
    .of(...(TYPES.get(read) ?? types))
    .transform((value, context) => {
      try {
        return value === null ? undefined : read(value);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        context.addIssue(error.message);
        return z.NEVER;
      }
    })
    .optional()
    .describe(doc);

function fail(rule: string): never {
  throw new UserError(`must be ${rule}`);
}

export const itemsOf = (value: Value): Value[] =>
  typeof value === 'string'
    ? value.split(',').flatMap((one) => one.trim() || [])
    : [value].flat().filter((one) => one !== null);

export const text: Notation<string> = (value) => (isMapping(value) || Array.isArray(value) ? fail('text') : str(value));
export const texts: Notation<string[]> = (value) => itemsOf(value).map(text);
export const whole: Notation<number> = (value) => arg.integer.safeParse(value).data ?? fail('a whole number');
export const truth: Notation<boolean> = (value) => arg.flag.safeParse(value).data ?? fail('True or False');
export const words: Notation<string[]> = (value) =>
  Array.isArray(value) ? value.map(text) : splitShellWords(text(value));
export const asGiven: Notation = toPlain;

export function bytes(value: Value): number {
  const [, count, unit = ''] = /^(-1|\d+(?:\.\d+)?)\s*([kmgt])?i?b?$/i.exec(text(value)) ?? fail('a size such as 512m');
  return Math.round(Number(count) * 1024 ** (unit ? 'kmgt'.indexOf(unit.toLowerCase()) + 1 : 0));
}

/** From a mapping, a list of mappings, or `KEY=VALUE` texts. `bare` is the value of a key that may stand alone. */
export function entriesOf(value: Value, separator = '=', bare?: string): [string, string][] {
  return itemsOf(value).flatMap((item): [string, string][] => {
    if (isMapping(item)) return Array.from(item, ([key, one]) => [str(key), str(one ?? '')]);
    const [key = '', ...rest] = text(item).split(separator);
    return [
      [key, rest.length > 0 ? rest.join(separator) : (bare ?? fail(`a mapping, or texts as KEY${separator}VALUE`))],
    ];
  });
}

export const pairs: Notation<Record<string, string>> = (value) => Object.fromEntries(entriesOf(value));
export const labels: Notation<Record<string, string>> = (value) => Object.fromEntries(entriesOf(value, '=', ''));
export const setOf = (keys: string[]): Record<string, object> => Object.fromEntries(keys.map((key) => [key, {}]));

/** A mapping, for which a list of mappings may stand. */
export const merged: Notation<Mapping> = (value) =>
  new Map(itemsOf(value).flatMap((item) => (isMapping(item) ? [...item] : fail('a mapping'))));

function portRange(range: string): number[] {
  const [, first, last = first] = /^(\d{1,5})(?:-(\d{1,5}))?$/.exec(range) ?? fail('ports or ranges of ports');
  const [from, to] = [Number(first), Number(last)];
  if (from > to || to > 65_535) fail('ports up to 65535, the lower first');
  return Array.from({ length: to - from + 1 }, (_, at) => from + at);
}

export function ports(value: Value): string[] {
  return itemsOf(value).flatMap((item) => {
    const [range = '', protocol = 'tcp'] = Array.isArray(item) ? item.map(text) : text(item).split('/');
    return portRange(range).map((port) => `${port}/${protocol.toLowerCase()}`);
  });
}

/** Python's client has a mapping from the container's port to the host's, or to an address and a port. */
function bindingTexts(value: Value): string[] {
  if (!isMapping(value)) return texts(value);
  const isAddress = (outer: Value) =>
    Array.isArray(outer) && /[.:]/.test(str(outer[0] ?? '')) && !Array.isArray(outer[0]);
  const outside = (outer: Value) =>
    Array.isArray(outer) ? `${str(outer[0] ?? '')}:${str(outer[1] ?? '')}` : str(outer ?? '');
  return [...value].flatMap(([inner, outer]) =>
    (Array.isArray(outer) && !isAddress(outer) ? outer : [outer]).map((one) => `${outside(one)}:${str(inner)}`),
  );
}

export function portBindings(value: Value): Record<string, { HostIp: string; HostPort: string }[]> {
  const all: ReturnType<typeof portBindings> = {};
  for (const binding of bindingTexts(value)) {
    const parts = binding.split(':');
    const [inner, outer] = [ports(parts.pop() ?? ''), parts.pop() ?? ''];
    const outers = outer === '' ? [] : portRange(outer);
    if (outer !== '' && inner.length > 1 && outers.length !== inner.length) fail('ranges of the same length');
    const HostIp = parts.join(':').replace(/[[\]]/g, '');
    for (const [at, port] of inner.entries())
      all[port] = [...(all[port] ?? []), { HostIp, HostPort: inner.length > 1 ? String(outers[at] ?? '') : outer }];
  }
  return all;
}

/** The engine takes a field in any letter case, but passes over one with an underscore, such as `read_only`. */
export function mounts(value: Value): unknown {
  const respelled = (mount: Mapping) => new Map(Array.from(mount, ([key, one]) => [str(key).replaceAll('_', ''), one]));
  return toPlain([value].flat().map((mount) => (isMapping(mount) ? respelled(mount) : fail('a list of mappings'))));
}

function bindOf(source: string, how: Mapping): string {
  const unknown = [...how.keys()].find((key) => !['bind', 'mode', 'ro'].includes(str(key)));
  if (unknown !== undefined) fail(`given only 'bind', and 'mode' or 'ro', not '${str(unknown)}'`);
  const [mode = null, isReadOnly] = [how.get('mode'), truth(how.get('ro') ?? false)];
  if (mode !== null && isReadOnly && !str(mode).split(',').includes('ro')) fail("given either 'mode' or 'ro'");
  return `${source}:${text(how.get('bind') ?? fail("given a 'bind'"))}:${str(mode ?? (isReadOnly ? 'ro' : 'rw'))}`;
}

export function binds(value: Value): string[] {
  // The comma of `:ro,z` starts no other.
  if (!isMapping(value))
    return texts(typeof value === 'string' ? value.split(/,(?=[^,:]*:)/) : value).map((one) => one.trim());
  return Array.from(value, ([source, how]) =>
    isMapping(how) ? bindOf(str(source), how) : `${str(source)}:${text(how)}:rw`,
  );
}

/** Texts with colons, or the API's own mappings. */
export const records =
  (read: (...fields: string[]) => object, separator: string | RegExp = ':'): Notation<unknown[]> =>
  (value) =>
    itemsOf(value).map((item) => (isMapping(item) ? toPlain(item) : read(...text(item).split(separator))));

export function restartPolicy(value: Value): unknown {
  if (isMapping(value)) return toPlain(value);
  const [Name, count = '0'] = (value === false ? 'no' : text(value)).split(':');
  return { Name, MaximumRetryCount: whole(count) };
}

export function healthcheck(value: Value): unknown {
  const entries = Array.from(merged(value), ([key, one]) => {
    const name = str(key).replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
    if (name !== 'Test') return [name, whole(one)];
    return [name, Array.isArray(one) ? one.map(text) : ['CMD-SHELL', text(one)]];
  });
  return Object.fromEntries(entries);
}

const TYPES = new Map<Notation, Types>([
  [text, ['text']],
  [texts, ['list of texts']],
  [whole, ['integer']],
  [truth, ['boolean']],
  [words, ['text', 'list of texts']],
  [bytes, ['text', 'integer']],
  [restartPolicy, ['text', 'mapping']],
  [healthcheck, ['mapping']],
  [mounts, ['list of mappings']],
]);

/** Gives each argument the value of its other name. */
export function withoutAliases(
  args: Record<string, unknown>,
  aliases: Record<string, string>,
): Record<string, unknown> {
  const all = { ...args };
  for (const [alias, name] of Object.entries(aliases)) {
    if (all[alias] !== undefined && all[name] !== undefined && !args.ignore_collisions)
      throw new UserError(`'${alias}' is an alias for '${name}', they cannot both be used`);
    all[name] ??= all[alias];
  }
  return all;
}

export const aliasArgs = (aliases: Record<string, string>, args: Record<string, z.ZodType>): Record<never, never> =>
  Object.fromEntries(
    Object.entries(aliases).map(([alias, name]) => [alias, args[name]?.describe(`Another name for \`${name}\`.`)]),
  );
