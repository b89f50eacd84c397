import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { locateInYaml, parseYaml } from '@saltern/codecs';
import { readIfPresent } from '@saltern/disk';
import { globPaths } from '@saltern/text';
import { decodeText, isMapping, type Mapping, type Place, str, UserError, type Value } from '@saltern/values';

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

function laidOver(key: Value, earlier: Value | undefined, later: Value): Value {
  if (!JOINED_BY_ENTRY.includes(key) || !isMapping(earlier)) return later;
  return isMapping(later) ? new Map([...earlier, ...later]) : (later ?? earlier);
}

const patternsIn = (value: Value | undefined): string[] => [value ?? []].flat().map(str);

/** Reads the main file, then `default_include`, then `include`. A later file replaces whole top-level keys. */
export function readConfigFiles(mainFile: string, defaultInclude: string, readFile = readIfPresent): ConfigFiles {
  const values: Mapping = new Map();
  const warnings: string[] = [];
  const origins: { file: string; text: string; own: Mapping }[] = [];
  const seen = new Set<string>();

  function include(pattern: string, from: string, expected: boolean): void {
    const files = expand(resolve(dirname(from), pattern));
    if (expected && files.length === 0) warnings.push(`${from}: 'include' matches no file: ${pattern}`);
    for (const file of files) if (!seen.has(file)) read(file);
  }

  function read(file: string): void {
    seen.add(file);
    const text = decodeText(readFile(file) ?? new Uint8Array(), file);
    const own = parseYaml(text, { file, duplicateKeys: 'last' }) ?? new Map();
    if (!isMapping(own))
      throw new UserError('A config file must be a mapping of settings', { place: { file, line: 1 } });
    for (const [key, value] of own) values.set(key, laidOver(key, values.get(key), value));
    origins.push({ file, text, own });
    if (file === mainFile) include(str(own.get('default_include') ?? defaultInclude), file, false);
    for (const pattern of patternsIn(own.get('include'))) include(pattern, file, true);
  }

  read(mainFile);
  return {
    values,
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
