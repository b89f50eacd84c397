import { existsSync, watch } from 'node:fs';
import type { MinionSettings } from '@saltern/config';

const SETTLE_MS = 20;
/** For what inotify cannot see: a linked grains file, a network file system, a machine out of watches. */
const POLL_MS = 10_000;

/** Calls back soon after the grains may have changed, by an edit or another process. Returns how to stop. */
export function watchGrains({ config_dir, sock_dir }: MinionSettings, onChange: () => void): () => void {
  const settle = setTimeout(onChange, SETTLE_MS).unref();
  const poll = setInterval(onChange, POLL_MS).unref();
  const watchers = [config_dir, sock_dir].filter(existsSync).flatMap((folder) => {
    try {
      const watcher = watch(folder, { persistent: false }, (_event, name) => {
        if (name === 'grains' || name === 'grains.refreshed') settle.refresh();
      });
      return watcher.on('error', () => {});
    } catch {
      return [];
    }
  });
  return () => {
    clearTimeout(settle);
    clearInterval(poll);
    for (const watcher of watchers) watcher.close();
  };
}
