import { dirname, join } from 'node:path';
import { startApi } from '@saltern/api';
import { loadMasterConfig } from '@saltern/config';
import { describeError } from '@saltern/values';
import { becomeUser } from '../become-user.ts';
import { openLog } from '../flags/command.ts';
import { salternPath } from '../own-command.ts';
import { wholeConfig } from '../whole-config.ts';
import { announceStart, readDaemonFlags, startDetached, stopSignal } from './life-cycle.ts';

export async function run(argv: string[]): Promise<number> {
  const { source, detach } = readDaemonFlags('salt-api', "The HTTP API of this machine's master.", argv);
  if (detach) return startDetached();
  const config = await wholeConfig(loadMasterConfig, source);
  const { settings } = config;
  // The flags have replaced the master's own two paths. Without them, salt-api's lie beside those.
  const pathOf = (key: 'log_file' | 'pidfile', own: string | undefined, name: string): string =>
    source.overrides?.[key] === undefined ? (own ?? join(dirname(settings[key]), name)) : settings[key];
  const logFile = pathOf('log_file', settings.api_logfile, 'api');
  const pidFile = pathOf('pidfile', settings.api_pidfile, 'salt-api.pid');
  // Started by another user than root or the master's, it goes by the shared socket.
  if (process.geteuid?.() === 0) becomeUser(settings, [logFile, pidFile]);
  const log = openLog(config, logFile);
  const signal = stopSignal();
  const api = await startApi(settings, log, { consoleDir: join(dirname(salternPath()), '../console') });
  process.on('SIGHUP', () => {
    try {
      api.renewCertificate();
    } catch (error) {
      log.error(`${describeError(error)}. The old one stays in use.`);
    }
  });
  announceStart(pidFile, log);
  log.info(`Stopping on ${await signal}`);
  await api.stop();
  return 0;
}
