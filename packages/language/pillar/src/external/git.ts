import { ANY_ENVIRONMENT, type Layer, loadGit, overlay } from '@saltern/tree';
import type { Mapping, Value } from '@saltern/values';
import { noteSought } from '../environments.ts';
import { type Compile, layOver } from '../input.ts';
import { pillarFromRoots } from '../roots.ts';

interface Served {
  readonly id: string;
  readonly env: string;
  readonly files: Layer;
}

/** Each remote is a pillar root of one environment with a top file of its own, and may see the others' files. */
export async function gitPillar(compile: Compile, entry: Value, earlier: Mapping): Promise<Mapping> {
  const { settings, pillarenv, saltenv } = compile;
  const { environmentOf, pillarFiles } = await loadGit();
  const { sources, revision } = await compile.openGit();
  const asked = pillarenv ?? saltenv ?? 'base';
  const served: Served[] = [];
  const remotes = sources.pillarEntries.get(entry) ?? [];
  for (const remote of remotes) {
    const env = environmentOf(remote, asked);
    if (pillarenv && env !== (pillarenv === remote.base ? 'base' : pillarenv) && env !== pillarenv) continue;
    const files = await pillarFiles(remote, asked, revision, settings);
    if (files) served.push({ id: remote.id, env, files });
  }
  if (pillarenv || remotes.some(({ branch }) => branch === ANY_ENVIRONMENT))
    noteSought(compile, asked, served.length > 0);

  const pillar: Mapping = new Map();
  for (const own of served) {
    const { env } = own;
    const others = settings.git_pillar_includes ? served.filter((other) => other !== own && other.env === env) : [];
    const roots = [own, ...others];
    const ofRemote: Compile = {
      ...compile,
      saltenv: env,
      pillarenv: env,
      sought: new Map(),
      settings: { ...settings, pillar_roots: new Map([[env, roots.map(({ id }) => id)]]) },
      files: overlay(
        async () => [env],
        (name) => (name === env ? roots.map(({ files }) => files) : []),
      ),
    };
    layOver(compile, pillar, await pillarFromRoots(ofRemote, earlier));
  }
  return pillar;
}
