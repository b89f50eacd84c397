import { type Mapping, mapping, UserError, type Value } from '@saltern/values';
import type { Compile } from '../input.ts';
import type { Member } from './hierarchy.ts';
import { mergePillars, mergeStates } from './layers.ts';
import { parseSaltclassOptions } from './options.ts';
import { expandReferences } from './references.ts';
import { visitNode } from './visit.ts';

export interface CompiledNode {
  /** The classes in merge order, then the node. */
  readonly layers: readonly Member[];
  readonly outline: Value[];
  /** Merged, with references expanded. */
  readonly pillars: Mapping;
}

/** Throws a `UserError` for a broken tree. */
export async function compileNode(compile: Compile, written: Value, earlier: Mapping): Promise<CompiledNode> {
  const options = parseSaltclassOptions(written);
  const doubt = (message: string): void => {
    if (options.strict) throw new UserError(message);
    compile.log.warn(`saltclass, for ${compile.id}: ${message}`);
  };
  const { members, outline, doubts } = await visitNode(compile, options, earlier);
  for (const message of doubts) doubt(message);
  return { layers: members, outline, pillars: expandReferences(mergePillars(members), doubt) };
}

export async function saltclassPillar(compile: Compile, written: Value, earlier: Mapping): Promise<Mapping> {
  const { layers, pillars } = await compileNode(compile, written, earlier);
  if (compile.origins) (await import('./explain.ts')).noteOrigins(compile.origins, layers, pillars);
  return pillars.set(
    '__saltclass__',
    mapping({
      classes: layers.slice(0, -1).map(({ name }) => name),
      states: mergeStates(layers),
      environment: layers.findLast(({ sections }) => sections.environment)?.sections.environment ?? '',
      nodename: compile.id,
    }),
  );
}
