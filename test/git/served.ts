import { loadMasterConfig, loggerOf } from '@saltern/config';
import { openFileServer, readTreeText } from '@saltern/tree';
import { GitSources } from '../../packages/language/tree/src/git/index.ts';
import { scratchFolder } from '../support/scratch.ts';

/** The file server of a master with these settings, before any fetch. */
export function configured(given) {
  const root = scratchFolder();
  const overrides = { root_dir: root, fileserver_backend: ['gitfs'], ...given };
  const { settings } = loadMasterConfig({ configDir: root, overrides });
  const logged = [];
  const sources = new GitSources(
    settings,
    loggerOf((_level, message) => logged.push(message)),
  );
  const files = () => openFileServer(settings, async () => sources.files(sources.current()));
  return {
    settings,
    sources,
    logged,
    files,
    text: (path, saltenv = 'base') => readTreeText(files(), saltenv, path),
    update: () => Promise.all(Array.from(sources.mirrors.keys(), (mirror) => sources.update(mirror))),
  };
}

export async function served(given) {
  const server = configured(given);
  await server.update();
  return server;
}
