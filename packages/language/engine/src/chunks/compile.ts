import { isMapping, repr, str, type Value } from '@saltern/values';
import { GlobIndex } from '../graph/glob-index.ts';
import { located } from '../high/faults.ts';
import { type Declaration, firstKey, type HighData, isStrayRequisite } from '../high/high-data.ts';
import type { Chunk } from './chunk.ts';

function assign(args: Map<string, Value>, item: Value): void {
  if (!isMapping(item)) return;
  item.forEach((value, key) => {
    if (key !== 'state' && key !== 'fun') args.set(str(key), value);
  });
}

/** An item of `names` is a name, or a mapping from a name to arguments of its own. */
function chunksOfNames(base: Chunk, names: readonly Value[]): Chunk[] {
  const distinct = new Map(names.map((entry) => [repr(entry), entry]));
  return Array.from(distinct.values(), (entry, index) => {
    const args = new Map(base.args);
    const key = firstKey(entry);
    args.set('name', key ?? entry);
    if (isMapping(entry) && key !== undefined) for (const item of [entry.get(key) as Value].flat()) assign(args, item);
    return {
      ...base,
      emptyName: undefined,
      name: str(args.get('name') as Value),
      args,
      position: index + 1,
      warnings: [...base.warnings],
    };
  });
}

function chunksOfState(declaration: Declaration, module: string, items: readonly Value[]): Chunk[] {
  const { sls, saltenv, locate } = declaration;
  const id = str(declaration.id);
  const args = new Map<string, Value>().set('name', id);
  const warnings: string[] = [];
  let fun = '';
  for (const item of items) {
    if (typeof item === 'string') fun = item;
    else if (isMapping(item)) assign(args, item);
    else if (item !== null) warnings.push(located(`${repr(item)} is not an argument and was ignored.`, locate(module)));
  }
  const written = args.get('name') as Value;
  const name = typeof written === 'string' ? written : id;
  if (name !== written && written !== null) {
    const words = `The name ${repr(written)} is not text, so the ID stands in for it. It may need to be quoted.`;
    warnings.push(located(words, locate(module, 'name')));
  }
  args.set('name', name);
  const names = args.get('names');
  if (names !== undefined) args.delete('names');
  const emptyName = names !== undefined ? 'names' : written === null ? 'name' : undefined;
  const chunk: Chunk = { id, name, module, fun, sls, saltenv, args, emptyName, position: 0, warnings, locate };
  return Array.isArray(names) && names.length > 0 ? chunksOfNames(chunk, names) : [chunk];
}

/** The chunks of verified high data, in the order of its declarations. */
export function compileChunks({ declarations }: HighData): Chunk[] {
  const chunks: Chunk[] = [];
  for (const declaration of declarations.values()) {
    const first = chunks.length;
    let strays: string[] | undefined;
    declaration.states.forEach((items, module) => {
      if (isStrayRequisite(module, items)) strays = [...(strays ?? []), module];
      else for (const chunk of chunksOfState(declaration, module, items as Value[])) chunks.push(chunk);
    });
    for (const stray of strays ?? []) {
      const words = `"${stray}" stands beside the state, so it was ignored. Write "- ${stray}:" among its arguments.`;
      for (const { warnings } of chunks.slice(first)) warnings.push(located(words, declaration.locate(stray)));
    }
  }
  return chunks;
}

/** Tells whether `exclude` drops a chunk. An item that is plain text names an SLS. */
export function exclusionTest(exclusions: readonly Value[], chunks: readonly Chunk[]): (chunk: Chunk) => boolean {
  if (exclusions.length === 0) return () => false;
  const ids = new Set<string>();
  const patterns = new Set<string>();
  for (const exclusion of exclusions) {
    if (!isMapping(exclusion)) patterns.add(str(exclusion));
    else if (exclusion.has('sls')) patterns.add(str(exclusion.get('sls') as Value));
    else if (exclusion.has('id')) ids.add(str(exclusion.get('id') as Value));
  }
  const names = new GlobIndex([...new Set(chunks.flatMap(({ sls }) => sls ?? []))]);
  const excluded = new Set([...patterns].flatMap((pattern) => names.matching(pattern)));
  return ({ id, sls }) => ids.has(id) || (sls !== undefined && excluded.has(sls));
}
