import { absorb, clone, type Mapping, merge } from '@saltern/values';
import { decryptPillar, refuseToDecrypt } from './decrypt.ts';
import { nameFaults } from './environments.ts';
import { type ExternalSource, externalPillar, externalSources } from './external/sources.ts';
import { beginCompile, type Compile, type PillarInput } from './input.ts';
import { withoutCredentials } from './master-options.ts';
import { checkRoots } from './missing-roots.ts';
import { pillarFromRoots } from './roots.ts';

/** The pillar roots and these sources in the configured order. With `stopEarly`, only what would come before a further source. */
export async function gather(
  compile: Compile,
  sources: readonly ExternalSource[],
  stopEarly = false,
): Promise<Mapping> {
  const { merging, settings, errors, sought } = compile;
  const pillar: Mapping = new Map();
  errors.push(...nameFaults(compile));
  if (errors.length > 0) return pillar;
  const addRoots = async (): Promise<void> => {
    checkRoots(compile);
    absorb(pillar, await pillarFromRoots(compile, pillar), merging);
  };
  if (!settings.ext_pillar_first) await addRoots();
  for (const source of sources) absorb(pillar, await externalPillar(compile, source, pillar), merging);
  if (settings.ext_pillar_first && !stopEarly) await addRoots();
  for (const [name, isFound] of errors.length > 0 ? [] : sought)
    if (!isFound) errors.push(`No matching pillar environment for environment '${name}' found`);
  return pillar;
}

/** A minion's pillar. What cannot be read is left out and named in `_errors`, which stops state runs. */
export async function compilePillar(input: PillarInput): Promise<Mapping> {
  const compile = beginCompile(input);
  const gathered = await gather(compile, externalSources(compile.settings));
  if (compile.settings.pillar_opts)
    gathered.set('master', withoutCredentials(compile.environmentFor(gathered, compile.files).opts));
  await decryptPillar(compile, gathered);
  const override = clone(input.override ?? new Map());
  if (compile.isOnMaster) refuseToDecrypt(compile, override);
  else await decryptPillar(compile, override);
  const pillar = override.size > 0 ? merge(gathered, override, compile.merging) : gathered;
  if (compile.errors.length > 0) pillar.set('_errors', [...new Set(compile.errors)]);
  for (const error of new Set(compile.errors)) compile.log.error(`Pillar render error for ${compile.id}: ${error}`);
  return pillar;
}
