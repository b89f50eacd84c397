import { absorb, clone, type Mapping, UserError, type Value } from '@saltern/values';
import { type Compile, isFault } from '../input.ts';
import { arrange, type Hierarchy, type Include, type Member } from './hierarchy.ts';
import { Inventory, type InventoryFile } from './inventory.ts';
import type { SaltclassOptions } from './options.ts';
import { type RenderContext, renderSections } from './render.ts';
import { NO_SECTIONS } from './sections.ts';
import { Visited } from './visited.ts';

function copyOf(pillar: Mapping, key: string | undefined): Mapping {
  if (key === undefined) return clone(pillar);
  return new Map(pillar.has(key) ? [[key, clone(pillar.get(key) as Value)]] : []);
}

/** The first of each name, without the class that says them. */
function distinct(includes: readonly Include[], own?: string): Include[] {
  if (includes.length === 0) return [];
  const seen = new Set([own]);
  return includes.filter(({ name }) => !seen.has(name) && seen.add(name));
}

/** Renders a node's file and every class that it reaches, each once, in the configured order. */
export async function visitNode(compile: Compile, options: SaltclassOptions, earlier: Mapping): Promise<Hierarchy> {
  const { id } = compile;
  const inventory = new Inventory(options.path, compile.disk);
  if (inventory.isEmpty) throw new UserError(`${options.path} has no folder nodes or classes`);
  let visited: Visited | undefined;
  const context: RenderContext = {
    id,
    inventory,
    environment: compile.environmentFor(clone(earlier), compile.files),
    pillarSoFar: (key) => absorb(copyOf(earlier, key), visited?.merged(key) ?? new Map(), compile.merging),
  };
  const includesOf = (written: readonly string[], { path, base }: Pick<InventoryFile, 'path' | 'base'>): Include[] =>
    written.flatMap((entry) => inventory.expand(entry, base)).map((name) => ({ name, from: path }));

  async function readClass(name: string): Promise<Member | null> {
    try {
      const file = inventory.classFile(name);
      if (!file) return null;
      const sections = await renderSections(file, context);
      return { name, path: file.path, sections, includes: distinct(includesOf(sections.classes, file), name) };
    } catch (fault) {
      if (!isFault(fault)) throw fault;
      return { name, path: '', sections: NO_SECTIONS, includes: [], fault };
    }
  }

  const file = inventory.nodeFile(id);
  const sections = file ? await renderSections(file, context) : NO_SECTIONS;
  const defaults = includesOf(options.defaultClasses, { path: 'default_classes', base: [] });
  const includes = distinct([...defaults, ...(file ? includesOf(sections.classes, file) : [])]);
  const node = { name: id, path: file?.path ?? '', sections, includes };
  visited = new Visited(node);

  // One list serves as the queue of a breadth-first visit and as the stack of a depth-first one.
  const isDepthFirst = options.traversal === 'dfs';
  const pending: Include[] = isDepthFirst ? includes.toReversed() : [...includes];
  for (let head = 0; head < pending.length; ) {
    const { name } = (isDepthFirst ? pending.pop() : pending[head++]) as Include;
    if (visited.classes.has(name)) continue;
    const member = await readClass(name);
    visited.add(name, member);
    for (const next of (isDepthFirst ? member?.includes.toReversed() : member?.includes) ?? []) pending.push(next);
  }

  const hierarchy = arrange(node, visited.classes);
  // Of several broken files the first in merge order is named, whatever the traversal.
  const fault = hierarchy.members.find((member) => member.fault)?.fault;
  if (fault) throw fault;
  return hierarchy;
}
