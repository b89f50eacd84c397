import { absorb, clone, describeError, type Mapping } from '@saltern/data';
import { RenderError } from '@saltern/template';
import { expandSls } from '@saltern/tree';
import { type Compile, isFault } from './input.ts';
import { SlsLoader } from './sls.ts';
import { assignments } from './top.ts';

/** The pillar that the top files and SLS files under `pillar_roots` give. They see `earlier`, and cannot change it. */
export async function pillarFromRoots(compile: Compile, earlier: Mapping): Promise<Mapping> {
  const { files, errors, settings } = compile;
  const environment = compile.environmentFor(clone(earlier), files);
  const loader = new SlsLoader(compile, environment);
  const pillar: Mapping = new Map();
  try {
    for (const { saltenv, pattern, ignoreMissing } of await assignments(compile, environment, earlier)) {
      if (!settings.pillar_roots.has(saltenv) && !settings.pillar_roots.has('__env__')) {
        errors.push(`No matching pillar environment for environment '${saltenv}' found`);
        continue;
      }
      for (const name of await expandSls(files, saltenv, pattern)) {
        absorb(pillar, await loader.load(saltenv, name, ignoreMissing), compile.merging);
      }
    }
  } catch (error) {
    if (!isFault(error)) throw error;
    const cause = error instanceof RenderError ? error.message : describeError(error);
    errors.push(`Rendering Primary Top file failed, render error:\n${cause}`);
  }
  return pillar;
}
