import { afterAll, onTestFinished } from 'vitest';
import { startPostgres } from './postgres-server.mjs';

export { askPostgres, PASSWORD } from './postgres-server.mjs';

/** A server that lasts for one test, which may `stop`, `kill`, `freeze`, `thaw` and `start` it. */
export async function scratchPostgres(options) {
  const server = await startPostgres(options);
  onTestFinished(() => server.remove());
  return server;
}

/** Called at the top of a file, gives the means to get its tests' one server, which starts on first use. */
export function sharedPostgres() {
  const shared = {};
  afterAll(async () => (await shared.server)?.remove());
  return () => {
    shared.server ??= startPostgres();
    return shared.server;
  };
}
