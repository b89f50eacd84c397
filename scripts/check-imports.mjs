// Holds the layout that docs/internals/architecture.md describes: layers, declared siblings, and no circles.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';

const LAYERS = ['base', 'language', 'modules', 'fleet', 'apps'];
const SOLE_IMPORTERS = { zeromq: 'bus', libsql: 'store', pg: 'store' };
const PACKAGES = resolve(import.meta.dirname, '../packages');
const IMPORTED = /(?:\bfrom |^import |\bimport\()'([^']+)'/gm;

const faults = [];
const shown = (path) => relative(process.cwd(), path);

const packages = new Map(
  readdirSync(PACKAGES).flatMap((layer) =>
    readdirSync(join(PACKAGES, layer)).map((name) => {
      const folder = join(PACKAGES, layer, name);
      const { dependencies = {} } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
      const siblings = Object.keys(dependencies).filter((other) => other.startsWith('@saltern/'));
      return [`@saltern/${name}`, { name, folder, siblings, level: LAYERS.indexOf(layer) }];
    }),
  ),
);

function faultOf(specifier, file, { name, folder, siblings }) {
  if (specifier.startsWith('.'))
    return relative(folder, resolve(dirname(file), specifier)).startsWith('..') && 'reaches outside its package';
  if (Object.hasOwn(SOLE_IMPORTERS, specifier))
    return SOLE_IMPORTERS[specifier] !== name && `belongs to ${SOLE_IMPORTERS[specifier]} alone`;
  return specifier.startsWith('@saltern/') && !siblings.includes(specifier) && 'is not in its package.json';
}

/** `graph` gives each node's successors. */
function reportCircles(graph, nameOf) {
  const [done, path] = [new Set(), []];
  function visit(node) {
    if (path.includes(node))
      faults.push(`A circle: ${[...path.slice(path.indexOf(node)), node].map(nameOf).join(' > ')}`);
    if (done.has(node)) return;
    done.add(node);
    path.push(node);
    for (const next of new Set(graph.get(node))) visit(next);
    path.pop();
  }
  for (const node of graph.keys()) visit(node);
}

for (const owner of packages.values()) {
  const source = join(owner.folder, 'src');
  const names = readdirSync(source, { recursive: true }).filter((name) => /(?<!\.test)\.tsx?$/.test(name));
  const [graph, used] = [new Map(), new Set()];
  for (const file of names.map((name) => join(source, name))) {
    const specifiers = [...readFileSync(file, 'utf8').matchAll(IMPORTED)].map(([, specifier]) => specifier);
    for (const specifier of specifiers) {
      const fault = faultOf(specifier, file, owner);
      if (fault) faults.push(`${shown(file)}: '${specifier}' ${fault}`);
      used.add(specifier);
    }
    const own = specifiers.filter((specifier) => specifier.startsWith('.'));
    graph.set(
      file,
      own.map((specifier) => resolve(dirname(file), specifier)),
    );
  }
  reportCircles(graph, shown);
  if (owner.level < 0) faults.push(`${shown(owner.folder)} is in none of the layers`);
  for (const sibling of owner.siblings) {
    if (!used.has(sibling)) faults.push(`${shown(owner.folder)} declares ${sibling}, and does not import it`);
    if (packages.get(sibling)?.level > owner.level)
      faults.push(`${shown(owner.folder)} imports ${sibling} of a later layer`);
  }
}
reportCircles(new Map([...packages].map(([name, { siblings }]) => [name, siblings])), String);

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
