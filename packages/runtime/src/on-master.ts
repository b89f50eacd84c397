import { readFileSync } from 'node:fs';
import { configForRendering, type Logger, type MasterConfig } from '@saltern/config';
import { type Mapping, UserError } from '@saltern/data';
import type { FileTree, TopMatches } from '@saltern/tree';
import type { MinionCatalog } from './catalog/index.ts';
import { contextOver, masterTopsOf, ownRoots, type PartsWithoutUpstream } from './own-roots.ts';
import type { TopsRequest } from './parts.ts';
import { matchStateTop } from './tops.ts';

/** The minion that a master renders for. */
export interface RenderSubject {
  readonly id: string;
  readonly grains: Mapping;
  /** Seals with its accepted key. */
  seal(plaintext: string): Promise<string>;
}

/** The functions that answer the same on the master as on the minion, since they read only grains, pillar and the tree. */
const SAME_EVERYWHERE =
  /^(grains\.(get|fetch|item|items|ls|has_value|equals|filter_by)|pillar\.(get|fetch|item|keys|raw|filter_by)|match\.\w+|log\.\w+|cp\.list_\w+|slsutil\.(merge|merge_all|update|serialize|deserialize))$/;

export function partsOnMaster(
  config: MasterConfig,
  log: Logger,
  catalog: MinionCatalog,
  subject: RenderSubject,
): PartsWithoutUpstream {
  // As in Salt, what a module's top level or `__virtual__` made of one minion must not reach the next one's pillar.
  catalog.python?.unload();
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

/** `undefined` when the top file asks about the host or the minion's own settings, so that only the minion can render it. */
async function stateTopOnMaster(
  parts: PartsWithoutUpstream,
  request: TopsRequest,
  pillar: Mapping,
): Promise<TopMatches | undefined> {
  const roots = ownRoots(parts).openFiles();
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
      // Each of these would show a template, or an error from it, something of the master's.
      return file && /\b(opts|show_full_context|gpg)\b/.test(readFileSync(file.localPath, 'latin1')) ? giveUp() : file;
    },
  };
  const context = contextOver(parts, await parts.grains.current(), pillar, files);
  const whole = await context.renderEnvironment();
  const functions: typeof whole.functions = {
    has: (name) => (SAME_EVERYWHERE.test(name) ? whole.functions.has(name) : giveUp()),
    call: (name, args, kwargs) => (SAME_EVERYWHERE.test(name) ? whole.functions.call(name, args, kwargs) : giveUp()),
  };
  try {
    const environment = { ...whole, functions, opts: new Map(), runPython: giveUp };
    const matches = await matchStateTop(context, request, { environment });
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
