import { absorb, clone, type Mapping, merge } from '@saltern/data';
import { decryptPillar } from './decrypt.ts';
import { addExternalPillar, type ExternalSource, externalSources } from './external/sources.ts';
import { beginCompile, type Compile, type PillarInput } from './input.ts';
import { pillarFromRoots } from './roots.ts';

/** The pillar roots and these sources, in the configured order. With `stopEarly`, only what comes before the next source. */
export async function gather(
  compile: Compile,
  sources: readonly ExternalSource[],
  stopEarly = false,
): Promise<Mapping> {
  const pillar = clone(compile.override ?? new Map());
  if (!compile.settings.ext_pillar_first) absorb(pillar, await pillarFromRoots(compile, pillar), compile.merging);
  for (const source of sources) await addExternalPillar(compile, source, pillar);
  if (compile.settings.ext_pillar_first && !stopEarly) {
    absorb(pillar, await pillarFromRoots(compile, pillar), compile.merging);
  }
  return pillar;
}

/** A minion's pillar. What cannot be read is left out and named in `_errors`, which stops state runs. */
export async function compilePillar(input: PillarInput): Promise<Mapping> {
  const compile = beginCompile(input);
  let pillar = await gather(compile, externalSources(compile.settings));
  if (compile.settings.pillar_opts) pillar.set('master', clone(compile.environmentFor(pillar, compile.files).opts));
  if (compile.override) pillar = merge(pillar, compile.override, compile.merging);
  await decryptPillar(compile, pillar);
  if (compile.errors.length > 0) pillar.set('_errors', [...new Set(compile.errors)]);
  for (const error of new Set(compile.errors)) compile.log.error(`Pillar render error for ${compile.id}: ${error}`);
  return pillar;
}
