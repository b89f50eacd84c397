import { ANY_ENVIRONMENT, expandSls } from '@saltern/tree';
import { clone, type Mapping } from '@saltern/values';
import { type Compile, isFault, layOver, renderFailure } from './input.ts';
import { filesNeedingAllRoots, requireAllRoots } from './missing-roots.ts';
import { SlsLoader } from './sls.ts';
import { assignments } from './top.ts';

/** The pillar that the top files and SLS files under `pillar_roots` give. They see `earlier`, and cannot change it. */
export async function pillarFromRoots(compile: Compile, earlier: Mapping): Promise<Mapping> {
  const { errors, settings } = compile;
  const files = filesNeedingAllRoots(compile);
  // What is missing from `earlier` may be the very value that keeps a secret from this minion.
  if (errors.length > 0) return new Map();
  const environment = compile.environmentFor(clone(earlier), files);
  const loader = new SlsLoader(compile, environment);
  const pillar: Mapping = new Map();
  try {
    for (const { saltenv, pattern, ignoreMissing } of await assignments(compile, environment, earlier)) {
      if (!settings.pillar_roots.has(saltenv) && !settings.pillar_roots.has(ANY_ENVIRONMENT)) {
        errors.push(`No matching pillar environment for environment '${saltenv}' found`);
        continue;
      }
      if (ignoreMissing) requireAllRoots(compile, saltenv);
      for (const name of await expandSls(files, saltenv, pattern)) {
        layOver(compile, pillar, await loader.load(saltenv, name, ignoreMissing));
      }
    }
  } catch (error) {
    if (!isFault(error)) throw error;
    errors.push(renderFailure(compile, 'Primary Top file', error));
  }
  return pillar;
}
