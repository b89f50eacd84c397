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

const FLAGS = ['inDaemon', 'isUrgent'];

/** The flags that a definition has as `true`, also through the constants and helpers of its file. */
function flagsOf(node, constants) {
  if (node.type === 'Identifier') return constants.has(node.name) ? flagsOf(constants.get(node.name), constants) : [];
  if (node.type === 'Property')
    return FLAGS.includes(node.key.name) && node.value.value === true ? [node.key.name] : [];
  const inner = [node.properties, node.argument, node.callee, node.arguments, node.expression && node.body];
  return inner.flat().flatMap((each) => (each ? flagsOf(each, constants) : []));
}

function partsIn(file) {
  const source = readFileSync(file, 'utf8');
  if (!/^export const (functions|states)\b/m.test(source)) return [];
  const declared = parseSync(file, source).program.body.flatMap(
    (node) => (node.declaration ?? node).declarations ?? [],
  );
  const constants = new Map(declared.flatMap(({ id, init }) => (init ? [[id.name, init]] : [])));
  const isExported = (kind) => new RegExp(`^export const ${kind}\\b`, 'm').test(source);
  return ['functions', 'states'].filter(isExported).map((kind) => {
    const members = constants.get(kind);
    return {
      code: `['${kind}', ' ${keysOf(members).join(' ')} ', () => import(${JSON.stringify(file)})]`,
      flagged: (members.properties ?? []).flatMap(({ key, value }) =>
        key ? flagsOf(value, constants).map((flag) => [flag, key.name]) : [],
      ),
    };
  });
}

function indexSource() {
  const modules = readdirSync(FOLDER, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const flagged = Object.fromEntries(FLAGS.map((flag) => [flag, []]));
  const entries = modules.map(({ name }) => {
    const files = readdirSync(join(FOLDER, name), { recursive: true }).filter((file) => /(?<!\.test)\.ts$/.test(file));
    const parts = files.sort().flatMap((file) => partsIn(join(FOLDER, name, file)));
    if (parts.length === 0) throw new Error(`No file in ${join(FOLDER, name)} exports \`functions\` or \`states\``);
    for (const [flag, member] of parts.flatMap((part) => part.flagged)) flagged[flag].push(`${name}.${member}`);
    return `${name}: () => [${parts.map(({ code }) => code).join(', ')}]`;
  });
  return `export const flagged = ${JSON.stringify(flagged)};\nexport default {\n${entries.join(',\n')}\n};\n`;
}

export const moduleIndex = {
  name: 'module-index',
  resolveId: { filter: { id: new RegExp(`^${ID}$`) }, handler: () => `\0${ID}` },
  load: { filter: { id: new RegExp(`^\0${ID}$`) }, handler: indexSource },
};
