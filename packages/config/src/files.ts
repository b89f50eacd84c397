import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import {
  decodeText,
  globPaths,
  isMapping,
  locateInYaml,
  type Mapping,
  type Place,
  parseYaml,
  str,
  UserError,
  type Value,
} from '@saltern/data';
import { readIfPresent } from '@saltern/disk';

/** The keys of a config's files laid over each other, each with the file that set it last. */
export interface ConfigFiles {
  readonly values: Mapping;
  readonly warnings: string[];
  placeOf(key: string): Place | undefined;
}

function expand(pattern: string): string[] {
  const statusOf = (path: string) => (existsSync(path) ? statSync(path) : undefined);
  const namesIn = (folder: string): string[] => (statusOf(folder)?.isDirectory() ? readdirSync(folder) : []);
  return globPaths(pattern, namesIn).filter((path) => statusOf(path)?.isFile());
}

const patternsIn = (value: Value | undefined): string[] => [value ?? []].flat().map(str);

/** Reads the main file, then `default_include`, then `include`. A later file replaces whole top-level keys. */
export function readConfigFiles(mainFile: string, defaultInclude: string): ConfigFiles {
  const values: Mapping = new Map();
  const warnings: string[] = [];
  const origins = new Map<string, { file: string; text: string }>();
  const seen = new Set<string>();

  function include(pattern: string, from: string, expected: boolean): void {
    const files = expand(resolve(dirname(from), pattern));
    if (expected && files.length === 0) warnings.push(`${from}: 'include' matches no file: ${pattern}`);
    for (const file of files) if (!seen.has(file)) read(file);
  }

  function read(file: string): void {
    seen.add(file);
    const text = decodeText(readIfPresent(file) ?? new Uint8Array(), file);
    const own = parseYaml(text, { file, duplicateKeys: 'last' }) ?? new Map();
    if (!isMapping(own))
      throw new UserError('A config file must be a mapping of settings', { place: { file, line: 1 } });
    for (const [key, value] of own) {
      values.set(key, value);
      origins.set(str(key), { file, text });
    }
    if (file === mainFile) include(str(own.get('default_include') ?? defaultInclude), file, false);
    for (const pattern of patternsIn(own.get('include'))) include(pattern, file, true);
  }

  read(mainFile);
  return {
    values,
    warnings,
    placeOf(key) {
      const origin = origins.get(key);
      return origin && { file: origin.file, line: locateInYaml(origin.text, [key])?.line };
    },
  };
}
