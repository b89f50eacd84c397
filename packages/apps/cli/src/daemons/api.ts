import { dirname, join } from 'node:path';
import { startApi } from '@saltern/api';
import { becomeUser } from '../become-user.ts';
import { openLog } from '../flags/command.ts';
import { salternPath } from '../own-command.ts';
import { apiFilesOf } from './api-files.ts';
import { announceStart, readDaemonFlags, reloadOnHangUp, startDetached, stopSignal } from './life-cycle.ts';
import { loadUsableConfig } from './unit-config.ts';

const HELP = {
  Signals: {
    SIGTERM: 'Stop',
    SIGHUP:
      'Reload the certificate, authorized_ips and api_acl, as it also does when the master reloads. A ' +
      'change to authorized_ips closes all connections',
  },
};

export async function run(argv: string[]): Promise<number> {
  const { source, detach } = readDaemonFlags('salt-api', "The HTTP API of this machine's master.", argv, HELP);
  if (detach) return startDetached();
  const config = await loadUsableConfig('api', source);
  const { settings } = config;
  const { logFile, pidFile, all } = apiFilesOf(settings, source);
  // Started by another user than root, it stays that user.
  if (process.geteuid?.() === 0) becomeUser(settings, all);
  const log = openLog(config, logFile);
  const signal = stopSignal();
  const api = await startApi(settings, log, {
    consoleDir: join(dirname(salternPath()), '../console'),
    readSettings: async () => (await loadUsableConfig('api', source)).settings,
  });
  announceStart(pidFile, log);
  reloadOnHangUp(log, api.reload);
  log.info(`Stopping on ${await signal}`);
  await api.stop();
  return 0;
}
