import type { Context, PillarRequest } from '@saltern/engine';
import { localHost } from '@saltern/host';
import type { PillarInput } from '@saltern/pillar';
import { type FileTree, openFileServer, type TopMatches, warnOfBackends } from '@saltern/tree';
import { clone, type Mapping, UserError } from '@saltern/values';
import { createContext, renderEnvironmentOf } from './context.ts';
import { isOnMaster, openGit } from './own-git.ts';
import { localRunner } from './own-runners.ts';
import type { MinionParts, PartsWithoutUpstream, TopsRequest, Upstream } from './parts.ts';
import { joinTops, matchStateTop } from './tops.ts';

const refuseInPillar = (what: string) => (): never => {
  throw new UserError(`${what} while pillar is being compiled`);
};

/** A context whose files and pillar are fixed: functions in a pillar file see the pillar so far, and its roots. */
export function contextOver(parts: PartsWithoutUpstream, grains: Mapping, pillar: Mapping, files: FileTree): Context {
  const fixed: MinionParts = {
    ...parts,
    grains: {
      current: async () => grains,
      change: refuseInPillar('Grains cannot be changed'),
      refresh: async () => {},
    },
    upstream: {
      openFiles: () => files,
      pillar: async () => pillar,
      tops: refuseInPillar('The state top file cannot be read'),
      saltclass: refuseInPillar('saltclass cannot be asked'),
    },
  };
  return createContext(fixed, { jid: '', fun: 'pillar.items', args: [] });
}

async function pillarInputOf(parts: PartsWithoutUpstream, request: PillarRequest = {}): Promise<PillarInput> {
  const { settings } = parts.config;
  const grains = clone(await parts.grains.current());
  const runner = parts.runner ?? localRunner(parts, ownRoots);
  return {
    ...request,
    id: settings.id,
    grains,
    settings,
    log: parts.log,
    hasDefaultRoots: (parts.config.given.get('pillar_roots') ?? null) === null,
    isOnMaster: isOnMaster(parts),
    provenance: parts.provenance,
    own: parts.catalog.own,
    openGit: () => openGit(parts, 'pillar'),
    runCommand: (argv, timeoutMs) => localHost.commands.run(argv, { timeoutMs }),
    environmentFor(pillar, files) {
      const context = contextOver({ ...parts, runner }, grains, pillar, files);
      return renderEnvironmentOf(context, grains, pillar);
    },
  };
}

export async function masterTopsOf(
  parts: PartsWithoutUpstream,
  request: TopsRequest,
  pillar: Mapping,
): Promise<TopMatches> {
  if (parts.config.settings.master_tops.size === 0) return new Map();
  const { masterTops } = await import('@saltern/pillar');
  return masterTops(await pillarInputOf(parts, { saltenv: request.saltenv }), pillar);
}

/** As it is sent to a minion. */
export async function ownPillar(
  parts: PartsWithoutUpstream,
  request: PillarRequest,
  origins?: PillarInput['origins'],
): Promise<Mapping> {
  const { compilePillar } = await import('@saltern/pillar');
  const { exportPillar, Provenance } = await import('@saltern/template');
  const provenance = new Provenance();
  const input = await pillarInputOf({ ...parts, provenance }, request);
  const ownWords = [input.grains, request.override ?? null];
  provenance.masks.add(ownWords, 'foreign');
  return exportPillar(await compilePillar({ ...input, origins }), provenance, ownWords);
}

/** The file and pillar roots of this machine's own config: a masterless minion's, or a master's. */
export function ownRoots(parts: PartsWithoutUpstream): Upstream {
  const { settings } = parts.config;
  if (!isOnMaster(parts)) warnOfBackends(settings, parts.log);
  return {
    openFiles: () =>
      openFileServer(settings, async () => {
        const { sources, revision } = await openGit(parts, 'gitfs');
        return sources.files(revision);
      }),
    pillar: (request) => ownPillar(parts, request),
    async tops(request, context) {
      const fromFile = await matchStateTop(context, request);
      return joinTops(fromFile, await masterTopsOf(parts, request, await context.pillar()), request, settings);
    },
    async saltclass({ view, key }) {
      const { saltclassExplain, saltclassTree } = await import('@saltern/pillar');
      const input = await pillarInputOf(parts);
      return view === 'tree' ? saltclassTree(input) : saltclassExplain(input, key);
    },
  };
}
