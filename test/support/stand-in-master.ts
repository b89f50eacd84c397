import { join } from 'node:path';
import { listenOnBus } from '@saltern/bus';
import { silentLog } from '@saltern/config';
import { loadMasterKey } from '@saltern/keys';
import { onTestFinished } from 'vitest';
import { freePorts } from '../../scripts/free-ports.mjs';
import { scratchFolder, writeFiles } from './scratch.ts';

/**
 * The real bus, behind which the test answers in a master's place: as one of another release, or one that is stuck.
 * `configure` gives the config folder of a minion of it.
 */
export async function standInMaster(handlers) {
  const [root, port] = [scratchFolder(), await freePorts()];
  const requests = {
    grains: () => ({}),
    ready: () => ({ isNew: false }),
    claim: () => ({ granted: true }),
    started: () => ({}),
    pillar: () => ({ pillar: new Map(), isKept: false }),
    changeMine: () => ({}),
    ...handlers,
  };
  const listener = { onProved: (session) => session.welcome(), onEnded() {}, requests };
  const keys = { served: [loadMasterKey(join(root, 'pki'))] };
  const server = await listenOnBus({ address: '127.0.0.1', port, ipv6: false, keys, log: silentLog, listener });
  onTestFinished(() => server.close());
  function configure(more) {
    const own = { id: 'web', root_dir: root, master: '127.0.0.1', bus_port: port, enable_fqdns_grains: false };
    writeFiles(root, { minion: JSON.stringify({ ...own, ...more }) });
    return root;
  }
  return { port, configure };
}
