import { clone, type Mapping, merge } from '@saltern/values';
import { decryptPillar, refuseToDecrypt } from './decrypt.ts';
import { nameFaults } from './environments.ts';
import { type ExternalSource, externalPillar, externalSources } from './external/sources.ts';
import { beginCompile, type Compile, layOver, type PillarInput } from './input.ts';
import { withoutCredentials } from './master-options.ts';
import { checkRoots } from './missing-roots.ts';
import { pillarFromRoots } from './roots.ts';

/** Without its options, which may hold a password. */
function nameAmong(sources: readonly ExternalSource[], source: ExternalSource): string {
  const alike = sources.filter(({ kind }) => kind === source.kind);
  return `ext_pillar ${source.kind}${alike.length > 1 ? ` ${alike.indexOf(source) + 1}` : ''}`;
}

/** The pillar roots and these sources in the configured order. With `stopEarly`, only what would come before a further source. */
export async function gather(
  compile: Compile,
  sources: readonly ExternalSource[],
  stopEarly = false,
): Promise<Mapping> {
  const { settings, errors, sought } = compile;
  const pillar: Mapping = new Map();
  errors.push(...nameFaults(compile));
  if (errors.length > 0) return pillar;
  const addRoots = async (): Promise<void> => {
    checkRoots(compile);
    layOver(compile, pillar, await pillarFromRoots(compile, pillar));
  };
  if (!settings.ext_pillar_first) await addRoots();
  for (const source of sources) {
    const data = await externalPillar(compile, source, pillar);
    compile.origins?.label(data, nameAmong(sources, source));
    layOver(compile, pillar, data);
  }
  if (settings.ext_pillar_first && !stopEarly) await addRoots();
  for (const [name, isFound] of errors.length > 0 ? [] : sought)
    if (!isFound) errors.push(`No matching pillar environment for environment '${name}' found`);
  return pillar;
}

/** A minion's pillar. What cannot be read is left out and named in `_errors`, which stops state runs. */
export async function compilePillar(input: PillarInput): Promise<Mapping> {
  const compile = beginCompile(input);
  const gathered = await gather(compile, externalSources(compile.settings));
  if (compile.settings.pillar_opts) {
    const opts = withoutCredentials(compile.environmentFor(gathered, compile.files).opts) as Mapping;
    compile.origins?.label(opts, 'pillar_opts');
    gathered.set('master', opts);
  }
  await decryptPillar(compile, gathered);
  const override = clone(input.override ?? new Map());
  if (compile.isOnMaster) refuseToDecrypt(compile, override);
  else await decryptPillar(compile, override);
  const pillar = override.size > 0 ? merge(gathered, override, compile.merging) : gathered;
  if (compile.errors.length > 0) pillar.set('_errors', [...new Set(compile.errors)]);
  for (const error of new Set(compile.errors)) compile.log.error(`Pillar render error for ${compile.id}: ${error}`);
  compile.origins?.finish(pillar);
  return pillar;
}
