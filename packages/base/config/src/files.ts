import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { locateInYaml, parseYaml } from '@saltern/codecs';
import { readIfPresent } from '@saltern/disk';
import { globPaths } from '@saltern/text';
import {
  clone,
  decodeText,
  isMapping,
  type Mapping,
  mergeInto,
  type Place,
  str,
  UserError,
  type Value,
} from '@saltern/values';
import { throwWithoutPasswords } from './hidden-passwords.ts';

/** The keys of a config's files laid over each other, each with the file that set it last. */
export interface ConfigFiles {
  readonly values: Mapping;
  readonly warnings: string[];
  /** With `entry`, of that entry in the key's mapping. */
  placeOf(key: string, entry?: string): Place | undefined;
}

function expand(pattern: string): string[] {
  const statusOf = (path: string) => (existsSync(path) ? statSync(path) : undefined);
  const namesIn = (folder: string): string[] => (statusOf(folder)?.isDirectory() ? readdirSync(folder) : []);
  return globPaths(pattern, namesIn).filter((path) => statusOf(path)?.isFile());
}

/** `schedule.add` and `beacons.save` write files of their own, which must not hide what the others declare. */
const JOINED_BY_ENTRY: readonly Value[] = ['schedule', 'beacons'];

/** Each key of `later` replaces that of `earlier`, or with `merges` is merged into it at every depth, lists too. */
function layOver(earlier: Mapping, later: Mapping, merges = false): void {
  for (const [key, value] of later) {
    const before = earlier.get(key);
    if (JOINED_BY_ENTRY.includes(key) && isMapping(before))
      earlier.set(key, isMapping(value) ? new Map([...before, ...value]) : (value ?? before));
    else if (merges) mergeInto(earlier, new Map([[key, value]]), { mergeLists: true });
    else earlier.set(key, value);
  }
}

export function parseSettingsFile(text: string, file: string): Value {
  try {
    return parseYaml(text, { file, duplicateKeys: 'last' }) ?? new Map();
  } catch (error) {
    return throwWithoutPasswords(error);
  }
}

const patternsIn = (value: Value | undefined): string[] => [value ?? []].flat().map(str);

/**
 * Reads the main file, then `default_include`, then `include`. As in Salt, the files that one of those settings names
 * are merged with each other, and then replace whole top-level keys of what came before.
 */
export function readConfigFiles(mainFile: string, defaultInclude: string, readFile = readIfPresent): ConfigFiles {
  const warnings: string[] = [];
  const origins: { file: string; text: string; own: Mapping }[] = [];
  const seen = new Set<string>();

  function included(patterns: readonly string[], from: string, expected: boolean): Mapping {
    const merged: Mapping = new Map();
    for (const pattern of patterns) {
      const files = expand(resolve(dirname(from), pattern));
      if (expected && files.length === 0) warnings.push(`${from}: 'include' matches no file: ${pattern}`);
      for (const file of files) if (!seen.has(file)) layOver(merged, read(file), true);
    }
    return merged;
  }

  function read(file: string): Mapping {
    seen.add(file);
    const text = decodeText(readFile(file) ?? new Uint8Array(), file);
    const own = parseSettingsFile(text, file);
    if (!isMapping(own))
      throw new UserError('A config file must be a mapping of settings', { place: { file, line: 1 } });
    origins.push({ file, text, own });
    const values = clone(own);
    if (file === mainFile) layOver(values, included([str(own.get('default_include') ?? defaultInclude)], file, false));
    layOver(values, included(patternsIn(own.get('include')), file, true));
    return values;
  }

  return {
    values: read(mainFile),
    warnings,
    placeOf(key, entry) {
      const setting = origins.filter(({ own }) => own.has(key));
      const holds = (value: Value | undefined): boolean => entry !== undefined && isMapping(value) && value.has(entry);
      const origin = setting.findLast(({ own }) => holds(own.get(key))) ?? setting.at(-1);
      const path = holds(origin?.own.get(key)) ? [key, entry ?? null] : [key];
      return origin && { file: origin.file, line: locateInYaml(origin.text, path)?.line };
    },
  };
}
