import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { MasterSettings } from '@saltern/config';
import { fixedPartOf } from '@saltern/tree';
import { UserError } from '@saltern/values';
import { TEST_FILE } from './format/keys.ts';
import { readTestFile, type TreeTest } from './format/test-file.ts';

const BESIDE_THE_ROOTS = ['test', 'tests'];

export interface Selection {
  /** Test files, and folders of them. */
  readonly paths?: readonly string[];
  /** Texts, one of which a test's name must contain. */
  readonly names?: readonly string[];
}

/** Links are followed, as formulas are often linked into a root. */
function testFilesIn(path: string, seen: Set<string>): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory() || seen.has(realpathSync(path))) return [];
  seen.add(realpathSync(path));
  const entries = readdirSync(path, { withFileTypes: true }).filter(({ name }) => !/^(\.|node_modules$)/.test(name));
  return entries.flatMap((entry) => {
    const inner = join(path, entry.name);
    return TEST_FILE.test(entry.name) ? [inner] : entry.isFile() ? [] : testFilesIn(inner, seen);
  });
}

function filesIn(folders: readonly string[], where: string): string[] {
  const seen = new Set<string>();
  const files = folders.flatMap((folder) => testFilesIn(folder, seen));
  if (files.length === 0) throw new UserError(`There is no file called *.salt-test.yml in ${where}`);
  return files;
}

function filesNamed(path: string): string[] {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) throw new UserError(`There is no file or folder ${path}`);
  return found.isDirectory() ? filesIn([path], path) : [path];
}

/** Reads every chosen file before any test runs. Each part of the selection must match something. */
export function selectTests({ file_roots }: MasterSettings, { paths = [], names = [] }: Selection): TreeTest[] {
  const roots = [...file_roots.values()].flat().map(fixedPartOf);
  const files =
    paths.length > 0
      ? paths.flatMap(filesNamed)
      : filesIn([...roots, ...BESIDE_THE_ROOTS], [...roots, 'test/ or tests/'].join(', '));
  const shown = files.map((file) => (relative('.', file).startsWith('../') ? resolve(file) : relative('.', file)));
  const tests = [...new Set(shown)].sort().flatMap(readTestFile);
  for (const part of names)
    if (!tests.some(({ name }) => name.includes(part))) throw new UserError(`No test has "${part}" in its name`);
  return tests.filter(({ name }) => names.length === 0 || names.some((part) => name.includes(part)));
}
