// Fails when a package imports one that comes after it, or reaches past another's index.ts.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';

const ORDER = `data disk config keys template targeting tree pillar engine schedule modules python runtime
  bus client minion store gateway console master check api library cli`.split(/\s+/);
const SOLE_IMPORTERS = { zeromq: ['bus'], libsql: ['store'], pg: ['store'] };
const PACKAGES = resolve(import.meta.dirname, '../packages');

function faultOf(specifier, file, owner) {
  if (specifier.startsWith('.')) {
    const leaves = relative(join(PACKAGES, owner), resolve(dirname(file), specifier)).startsWith('..');
    return leaves ? 'reaches outside its package' : undefined;
  }
  if (specifier in SOLE_IMPORTERS && !SOLE_IMPORTERS[specifier].includes(owner)) {
    return `belongs to ${SOLE_IMPORTERS[specifier].join(' and ')} alone`;
  }
  if (!specifier.startsWith('@saltern/')) return undefined;
  const place = ORDER.indexOf(specifier.slice('@saltern/'.length));
  if (place < 0) return "is not a package's index";
  return place < ORDER.indexOf(owner) ? undefined : `does not come before ${owner}`;
}

const faults = [];
for (const owner of readdirSync(PACKAGES)) {
  if (!ORDER.includes(owner)) faults.push(`packages/${owner} has no place in the order`);
  const sources = readdirSync(join(PACKAGES, owner, 'src'), { recursive: true });
  for (const name of sources.filter((source) => /(?<!\.test)\.tsx?$/.test(source))) {
    const file = join(PACKAGES, owner, 'src', name);
    for (const [, specifier] of readFileSync(file, 'utf8').matchAll(/(?:\bfrom |^import |\bimport\()'([^']+)'/gm)) {
      const fault = faultOf(specifier, file, owner);
      if (fault) faults.push(`${relative(process.cwd(), file)}: '${specifier}' ${fault}`);
    }
  }
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
