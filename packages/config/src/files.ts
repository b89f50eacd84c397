import { readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import {
  compareText,
  decodeText,
  isMapping,
  locateInYaml,
  type Mapping,
  matchesGlob,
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
  let paths = ['/'];
  for (const part of pattern.split('/').filter(Boolean)) {
    const isShown = (name: string) => (part.startsWith('.') || !name.startsWith('.')) && matchesGlob(part, name);
    paths = paths.flatMap((folder) => {
      if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
      const names = /[*?[]/.test(part) ? readdirSync(folder).filter(isShown).sort(compareText) : [part];
      return names.map((name) => join(folder, name));
    });
  }
  return paths.filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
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
