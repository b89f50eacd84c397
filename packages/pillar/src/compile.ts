import { absorb, type Mapping, merge } from '@saltern/data';
import { decryptPillar } from './decrypt.ts';
import { type ExternalSource, externalPillar, externalSources } from './external/sources.ts';
import { beginCompile, type Compile, type PillarInput } from './input.ts';
import { withoutCredentials } from './master-options.ts';
import { pillarFromRoots } from './roots.ts';

/**
 * The pillar roots and these sources in the configured order, under the override, which each of them sees.
 * With `stopEarly`, only what would come before a further source.
 */
export async function gather(
  compile: Compile,
  sources: readonly ExternalSource[],
  stopEarly = false,
): Promise<Mapping> {
  const { override, merging, settings } = compile;
  const pillar: Mapping = new Map();
  const soFar = (): Mapping => (override ? merge(pillar, override, merging) : pillar);
  if (!settings.ext_pillar_first) absorb(pillar, await pillarFromRoots(compile, soFar()), merging);
  for (const source of sources) absorb(pillar, await externalPillar(compile, source, soFar()), merging);
  if (settings.ext_pillar_first && !stopEarly) absorb(pillar, await pillarFromRoots(compile, soFar()), merging);
  return soFar();
}

/** A minion's pillar. What cannot be read is left out and named in `_errors`, which stops state runs. */
export async function compilePillar(input: PillarInput): Promise<Mapping> {
  const compile = beginCompile(input);
  const pillar = await gather(compile, externalSources(compile.settings));
  if (compile.settings.pillar_opts)
    pillar.set('master', withoutCredentials(compile.environmentFor(pillar, compile.files).opts));
  await decryptPillar(compile, pillar);
  if (compile.errors.length > 0) pillar.set('_errors', [...new Set(compile.errors)]);
  for (const error of new Set(compile.errors)) compile.log.error(`Pillar render error for ${compile.id}: ${error}`);
  return pillar;
}
