import type { MinionConfig } from '@saltern/config';
import { type GitSources, type GitView, loadGit, type Mirror } from '@saltern/tree';
import type { PartsWithoutUpstream } from './parts.ts';

interface Masterless {
  readonly sources: GitSources;
  readonly updates: Map<Mirror, { readonly startedMs: number; readonly done: Promise<unknown> }>;
}

const masterless = new WeakMap<MinionConfig, Masterless>();

export const isOnMaster = ({ config }: PartsWithoutUpstream): boolean => config.opts.get('__role') === 'master';

/**
 * This machine's copies of its git remotes. A master's daemon keeps them up to date. Without a master, a process
 * fetches what it needs when it first needs it, and again once the remote's interval has passed.
 */
export async function openGit(parts: PartsWithoutUpstream, use: 'gitfs' | 'pillar'): Promise<GitView> {
  const { config, log, revision } = parts;
  const git = await loadGit();
  if (isOnMaster(parts)) {
    const sources = new git.GitSources(config.settings, log);
    return { sources, revision: revision === undefined ? sources.current() : sources.shared(revision) };
  }
  if (!masterless.has(config)) {
    masterless.set(config, { sources: new git.GitSources(config.settings, log), updates: new Map() });
  }
  const { sources, updates } = masterless.get(config) as Masterless;

  async function update(mirror: Mirror): Promise<void> {
    if ((await sources.update(mirror)) !== 'changed') return;
    await sources.removeUnused();
    await sources.collectGarbage(mirror);
  }

  for (const { mirror, access } of sources[use]) {
    const isDue = performance.now() - (updates.get(mirror)?.startedMs ?? -Infinity) >= access.intervalSeconds * 1000;
    if (isDue) updates.set(mirror, { startedMs: performance.now(), done: update(mirror) });
  }
  await Promise.all(sources[use].map(({ mirror }) => updates.get(mirror)?.done));
  return { sources, revision: sources.current() };
}
