// Makes the index of the built-in modules, for the bundles and the tests alike. Each folder is a module, and its
// members are in whichever of its files export `functions` or `states`.
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseSync } from 'rolldown/utils';

const ID = 'virtual:built-in-modules';
const FOLDER = resolve(import.meta.dirname, '../../packages/modules/builtin/src');

/** The names that an expression plainly shows. They only decide which file is tried first. */
function keysOf(expression) {
  if (expression.type === 'ObjectExpression') return expression.properties.flatMap(({ key }) => key?.name ?? []);
  return [expression.expression ?? expression.arguments ?? []].flat().flatMap(keysOf);
}

function partsIn(file) {
  const source = readFileSync(file, 'utf8');
  if (!/^export const (functions|states)\b/m.test(source)) return [];
  return parseSync(file, source)
    .program.body.flatMap((node) => (node.type === 'ExportNamedDeclaration' && node.declaration?.declarations) || [])
    .filter(({ id }) => id.name === 'functions' || id.name === 'states')
    .map(({ id, init }) => `['${id.name}', ' ${keysOf(init).join(' ')} ', () => import(${JSON.stringify(file)})]`);
}

function indexSource() {
  const modules = readdirSync(FOLDER, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const entries = modules.map(({ name }) => {
    const files = readdirSync(join(FOLDER, name), { recursive: true }).filter((file) => /(?<!\.test)\.ts$/.test(file));
    const parts = files.sort().flatMap((file) => partsIn(join(FOLDER, name, file)));
    if (parts.length === 0) throw new Error(`No file in ${join(FOLDER, name)} exports \`functions\` or \`states\``);
    return `${name}: () => [${parts.join(', ')}]`;
  });
  return `export default {\n${entries.join(',\n')}\n};\n`;
}

export const moduleIndex = {
  name: 'module-index',
  resolveId: { filter: { id: new RegExp(`^${ID}$`) }, handler: () => `\0${ID}` },
  load: { filter: { id: new RegExp(`^\0${ID}$`) }, handler: indexSource },
};
