import { arg, parseOptions, type Warn } from '@saltern/arguments';
import { compileGlob, compileRegex } from '@saltern/text';
import { didYouMean, isMapping, type Mapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';

const onChange = { onchangeonly: arg.flag.default(false), emitatstartup: arg.flag.default(true) };

const serviceOptions = z.object({ ...onChange, delay: arg.number.default(0), uncleanshutdown: arg.text.optional() });
const servicesOption = z.object({ services: arg.mapping });

export function readServices(given: Mapping, warn: Warn): (z.output<typeof serviceOptions> & { name: string })[] {
  return [...parseOptions(servicesOption, given, warn).services].map(([name, own]) => ({
    name: str(name),
    ...parseOptions(serviceOptions, own, warn),
  }));
}

const bounds = z.tuple([arg.number, arg.number], 'must be a list of two numbers').optional();
const averages = z.object({ '1m': bounds, '5m': bounds, '15m': bounds });
const loadOptions = z.object({ ...onChange, averages: arg.mapping.optional() });

interface LoadOptions extends Omit<z.output<typeof loadOptions>, 'averages'> {
  readonly averages: z.output<typeof averages>;
}

export function readLoad(given: Mapping, warn: Warn): LoadOptions {
  const options = parseOptions(loadOptions, given, warn);
  const found = parseOptions(averages, options.averages ?? null, warn);
  if (!Object.values(found).some(Boolean)) throw new UserError('Averages configuration is required for load beacon.');
  return { ...options, averages: found };
}

interface DiskLimit {
  matches(mountPoint: string): boolean;
  readonly percent: number;
}

export function percentOf(limit: Value, what: string): number {
  const percent = /^\s*(\d+(?:\.\d+)?)\s*%?\s*$/.exec(str(limit))?.[1];
  if (percent === undefined) throw new UserError(`${what} must be a percentage, such as 90%`);
  return Number(percent);
}

export function readDiskLimits(given: Mapping): DiskLimit[] {
  return [...given].map(([mount, limit]) => {
    const percent = percentOf(limit, `The limit of '${str(mount)}'`);
    const pattern = compileRegex(`(?:${str(mount)})$`);
    return { matches: (mountPoint) => pattern.match(mountPoint) !== undefined, percent };
  });
}

/** The kernel's bits, as in inotify(7). */
export const FILE_EVENTS = {
  access: 0x1,
  modify: 0x2,
  attrib: 0x4,
  close_write: 0x8,
  close_nowrite: 0x10,
  open: 0x20,
  moved_from: 0x40,
  moved_to: 0x80,
  create: 0x100,
  delete: 0x200,
  delete_self: 0x400,
  move_self: 0x800,
};
export const WATCH_FLAGS = { onlydir: 0x1000000, dont_follow: 0x2000000, excl_unlink: 0x4000000, oneshot: 1 << 31 };

export type FileEvent = keyof typeof FILE_EVENTS;

const MASKS = new Map(Object.entries({ ...FILE_EVENTS, ...WATCH_FLAGS }));

export interface WatchedPath {
  readonly path: string;
  readonly mask: number;
  readonly recurse: boolean;
  /** Also watches the folders that appear later. */
  readonly autoAdd: boolean;
  isExcluded(path: string): boolean;
}

const filesOptions = z.object({ files: arg.mapping, coalesce: arg.flag.default(false) });
const pathOptions = z.object({
  // Salt's default lacks the moves, and so misses a file that is written under another name first.
  mask: arg.list(arg.text).default(['create', 'delete', 'modify', 'moved_from', 'moved_to']),
  recurse: arg.flag.default(false),
  auto_add: arg.flag.default(false),
  exclude: arg.list(arg.value).default([]),
});

function maskOf(names: readonly string[]): number {
  let mask = 0;
  for (const name of names) {
    const bit = MASKS.get(name.toLowerCase());
    const hint = (): string => didYouMean(name, [...MASKS.keys()]) ?? `There are ${[...MASKS.keys()].join(', ')}.`;
    if (bit === undefined) throw new UserError(`There is no mask '${name}'`, { hint: hint() });
    mask |= bit;
  }
  return mask;
}

/** A path with all below it, a glob, or a pattern that says `regex: True`. */
function exclusionOf(given: Value): (path: string) => boolean {
  const [text, options] = (isMapping(given) ? [...given][0] : undefined) ?? [given, null];
  if (!(isMapping(options) && options.get('regex')))
    return str(text).includes('*') ? compileGlob(str(text)) : (path) => path.startsWith(str(text));
  const pattern = compileRegex(str(text));
  return (path) => pattern.search(path) !== undefined;
}

export function readWatchedPaths(given: Mapping, warn: Warn): { paths: WatchedPath[]; coalesce: boolean } {
  const { files, coalesce } = parseOptions(filesOptions, given, warn);
  const paths = [...files].map(([key, own]): WatchedPath => {
    const path = str(key).replace(/(.)\/+$/, '$1');
    if (!path.startsWith('/')) throw new UserError(`'${path}' is not an absolute path`);
    const { mask, recurse, auto_add, exclude } = parseOptions(pathOptions, own, warn);
    const exclusions = exclude.map(exclusionOf);
    const isExcluded = (changed: string): boolean => exclusions.some((excludes) => excludes(changed));
    return { path, mask: maskOf(mask), recurse, autoAdd: auto_add, isExcluded };
  });
  return { paths, coalesce };
}
