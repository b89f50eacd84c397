// Writes the library's type declarations.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

/** The workspaces do not exist where the package is installed, so their names become relative paths. */
function withPortableImports(text, file, types) {
  const pathTo = (name) => `./${relative(dirname(file), join(types, name, 'src/index.js'))}`;
  return text
    .replace(/(['"])@saltern\/(\w+)\1/g, (_specifier, _quote, name) => `'${pathTo(name)}'`)
    .replace(/(['"])(\.[^'"\n]*)\.ts\1/g, "'$2.js'");
}

export function buildTypes(root) {
  const types = join(root, 'dist/types');
  const compiler = join(root, 'node_modules/typescript/bin/tsc');
  execFileSync(process.execPath, [compiler, '-p', join(root, 'scripts/build/tsconfig.json')], { stdio: 'inherit' });
  for (const name of readdirSync(types, { recursive: true }).filter((path) => path.endsWith('.d.ts'))) {
    const file = join(types, name);
    writeFileSync(file, withPortableImports(readFileSync(file, 'utf8'), file, types));
  }
}
