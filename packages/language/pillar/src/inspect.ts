import { type Mapping, UserError } from '@saltern/values';
import { gather } from './compile.ts';
import { externalSources } from './external/sources.ts';
import { beginCompile, type PillarInput } from './input.ts';
import type { CompiledNode } from './saltclass/pillar.ts';

/** The minion's node in the first class tree that is configured, with the pillar that a real compile would show it. */
async function compileAfresh(input: PillarInput): Promise<CompiledNode> {
  const { compileNode } = await import('./saltclass/pillar.ts');
  const compile = beginCompile(input);
  const sources = externalSources(input.settings);
  const at = sources.findIndex(({ kind }) => kind === 'saltclass');
  const source = sources[at];
  if (source) return compileNode(compile, source.options, await gather(compile, sources.slice(0, at), true));
  const fromTops = input.settings.master_tops.get('saltclass');
  if (fromTops === undefined) throw new UserError('saltclass is in neither ext_pillar nor master_tops');
  return compileNode(compile, fromTops, new Map());
}

/** Which class includes which, under the minion's id. Throws a `UserError` for a broken tree. */
export async function saltclassTree(input: PillarInput): Promise<Mapping> {
  return new Map([[input.id, (await compileAfresh(input)).outline]]);
}

/** Each value at or under `key`, with the files that it comes from and those that it overrides. */
export async function saltclassExplain(input: PillarInput, key?: string): Promise<Mapping> {
  const { explain } = await import('./saltclass/explain.ts');
  const { layers, pillars } = await compileAfresh(input);
  return explain(layers, pillars, key);
}
