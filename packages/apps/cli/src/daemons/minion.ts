import { loadMinionConfig } from '@saltern/config';
import { loadDaemon } from '@saltern/minion';
import { becomeUser } from '../become-user.ts';
import { openLog } from '../flags/command.ts';
import { ownCommand } from '../own-command.ts';
import { wholeConfig } from '../whole-config.ts';
import { announceStart, readDaemonFlags, startDetached, stopSignal } from './life-cycle.ts';
import { isSupervised } from './supervisor.ts';

/** EX_TEMPFAIL, on which a supervisor starts the daemon again. */
const RESTART_STATUS = 75;

export async function run(argv: string[]): Promise<number> {
  const { source, detach } = readDaemonFlags('salt-minion', 'The minion daemon.', argv);
  if (detach) return startDetached();
  const config = await wholeConfig(loadMinionConfig, source);
  becomeUser(config.settings, [config.settings.log_file, config.settings.pidfile]);
  const log = openLog(config, config.settings.log_file);
  const signalled = stopSignal('SIGUSR2');
  const daemon = await (await loadDaemon()).startMinionDaemon(config, log, {
    jobCommand: ownCommand('job-process'),
    grainsCommand: ownCommand('grains-process'),
  });
  announceStart(config.settings.pidfile, log);
  const signal = await Promise.race([signalled, daemon.stopped]);
  log.info(`Stopping on ${signal}`);
  daemon.stop();
  await daemon.stopped;
  if (signal !== 'SIGUSR2') process.exit(0);
  process.exit(isSupervised() ? RESTART_STATUS : await startDetached());
}
