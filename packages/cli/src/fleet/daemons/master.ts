import { loadMasterConfig } from '@saltern/config';
import { loadMaster } from '@saltern/master';
import { openLog } from '../../flags/command.ts';
import { ownCommand } from '../own-command.ts';
import { announceStart, readDaemonFlags, startDetached, stopSignal } from './life-cycle.ts';

export async function run(argv: string[]): Promise<number> {
  const { source, detach } = readDaemonFlags('salt-master', 'The master daemon.', argv);
  if (detach) return startDetached();
  const config = loadMasterConfig(source);
  const log = openLog(config, config.settings.log_file);
  const signal = stopSignal();
  const master = await (await loadMaster()).startMaster(config, log, { ownCommand });
  announceStart(config.settings.pidfile, log);
  log.info(`Stopping on ${await signal}`);
  await master.stop();
  process.exit(0);
}
