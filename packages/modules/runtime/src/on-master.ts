import { configForRendering, type Logger, type MasterConfig } from '@saltern/config';
import { bytesOf, type FileTree, type TopMatches } from '@saltern/tree';
import { decodeText, type Mapping, UserError } from '@saltern/values';
import { createBuiltInCatalog, type MinionCatalog } from './catalog/index.ts';
import { contextOver, masterTopsOf, ownRoots } from './own-roots.ts';
import type { PartsWithoutUpstream, TopsRequest } from './parts.ts';
import { matchStateTop } from './tops.ts';

/** The minion that a master renders for. */
interface RenderSubject {
  readonly id: string;
  readonly grains: Mapping;
  /** Seals with its accepted key. */
  seal(plaintext: string): Promise<string>;
}

/** The functions that answer the same on the master as on the minion, since they read only grains, pillar and the tree. */
const SAME_EVERYWHERE =
  /^(grains\.(get|fetch|item|items|ls|has_value|equals|filter_by)|pillar\.(get|fetch|item|keys|raw|filter_by)|match\.(compound|glob|list|pcre|grain|grain_pcre|pillar|pillar_pcre|ipcidr|filter_by|search_by)|cp\.list_(master|master_dirs|states)|slsutil\.(merge|merge_all|update|serialize|deserialize))$/;

export function partsOnMaster(
  config: MasterConfig,
  log: Logger,
  catalog: MinionCatalog,
  subject: RenderSubject,
): PartsWithoutUpstream {
  catalog.startAfresh?.();
  const refuse = async (): Promise<never> => {
    throw new UserError('This cannot be done on the master');
  };
  return {
    config: configForRendering(config, subject.id),
    log,
    catalog,
    grains: { current: async () => subject.grains, change: refuse, refresh: refuse },
    secrets: { seal: subject.seal, open: refuse },
    runningJobs: () => [],
  };
}

/** `undefined` unless the top file is shown to need nothing of the host, so that the minion must render it. */
async function stateTopOnMaster(
  parts: PartsWithoutUpstream,
  request: TopsRequest,
  pillar: Mapping,
): Promise<TopMatches | undefined> {
  const roots = ownRoots(parts).openFiles();
  const { isHostFree } = await import('./host-free.ts');
  let needsMinion = false;
  const giveUp = (): never => {
    needsMinion = true;
    throw new UserError('Only the minion can render this top file');
  };
  const files: FileTree = {
    environments: () => roots.environments(),
    list: (saltenv, folder) => roots.list(saltenv, folder),
    async find(saltenv, path) {
      const file = await roots.find(saltenv, path);
      const source = file && decodeText(bytesOf(file), path);
      return source === undefined || isHostFree(source, path, parts.config.settings) ? file : giveUp();
    },
  };
  const context = contextOver(
    { ...parts, catalog: createBuiltInCatalog() },
    await parts.grains.current(),
    pillar,
    files,
  );
  const whole = await context.renderEnvironment();
  const functions: typeof whole.functions = {
    has: async (name) => (SAME_EVERYWHERE.test(name) && (await whole.functions.has(name))) || giveUp(),
    call: (name, args, kwargs) => (SAME_EVERYWHERE.test(name) ? whole.functions.call(name, args, kwargs) : giveUp()),
  };
  try {
    const environment = { ...whole, functions, opts: new Map(), runPython: giveUp };
    const matches = await matchStateTop(context, request, environment);
    return needsMinion ? undefined : matches;
  } catch (error) {
    if (needsMinion) return undefined;
    throw error;
  }
}

export async function topsOnMaster(
  parts: PartsWithoutUpstream,
  request: TopsRequest & { readonly leaveFile: boolean },
  pillar: Mapping,
): Promise<{ fromFile?: TopMatches; fromMasterTops: TopMatches }> {
  // A top file that the minion names could be any template of the tree, which must never run on the master.
  const leaveFile = request.leaveFile || request.topFile !== undefined;
  const fromFile = leaveFile ? undefined : await stateTopOnMaster(parts, { saltenv: request.saltenv }, pillar);
  return { fromFile, fromMasterTops: await masterTopsOf(parts, request, pillar) };
}
