// Writes the library's type declarations: those of its entry, and all that they import.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';

const PACKAGES = resolve(import.meta.dirname, '../../packages');
const IMPORTED = /(['"])(@saltern\/\w+|\.[^'"\n]*\.ts)\1/g;

const sourceOf = (specifier, importer) =>
  specifier.startsWith('.')
    ? join(dirname(importer), specifier)
    : relative(PACKAGES, createRequire(PACKAGES).resolve(specifier));

export function buildTypes(root) {
  const [all, shipped] = [join(root, 'dist/all-types'), join(root, 'dist/types')];
  const options = ['-p', join(root, 'scripts/build/tsconfig.json'), '--outDir', all];
  // tsc declines a file whose exports have types without names. That matters only if the library reaches the file.
  const compiler = spawnSync(process.execPath, [join(root, 'node_modules/typescript/bin/tsc'), ...options]);
  const reached = new Set(['apps/library/src/index.ts']);
  for (const source of reached) {
    const declaration = source.replace(/\.ts$/, '.d.ts');
    if (!existsSync(join(all, declaration))) throw new Error(`No types for ${source}:\n${compiler.output.join('')}`);
    // The workspaces do not exist where the package is installed, so their names become relative paths.
    const text = readFileSync(join(all, declaration), 'utf8').replace(IMPORTED, (_quoted, _quote, specifier) => {
      const imported = sourceOf(specifier, source);
      reached.add(imported);
      return `'./${relative(dirname(source), imported).replace(/\.ts$/, '.js')}'`;
    });
    mkdirSync(dirname(join(shipped, declaration)), { recursive: true });
    writeFileSync(join(shipped, declaration), text);
  }
  rmSync(all, { recursive: true });
}
