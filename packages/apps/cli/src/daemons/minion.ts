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

const HELP = {
  Signals: {
    SIGTERM: 'Stop. Running jobs go on, and their returns are sent when the daemon is back',
    SIGUSR2: 'Restart, as minion.restart does. Under a supervisor the daemon exits with 75',
    SIGHUP: 'Ignored',
  },
  Processes: {
    'salt-job': 'A job',
    'salt-helper': 'Your own grains, beacons and engines, and the checks for drift',
  },
  'A full disk':
    'A minion starts and takes jobs when /var is full or read-only, as long as it can write to sock_dir. ' +
    'Returns then wait there, and so do files of up to 1 MiB from salt://. A state that needs more fails, ' +
    'and names the path.',
  'A slow link':
    'Large messages travel in pieces, so a minion needs only about 5 kB/s up and 40 kB/s down, or 7 and ' +
    '60 with several masters.',
};

export async function run(argv: string[]): Promise<number> {
  const { source, detach } = readDaemonFlags('salt-minion', 'The minion daemon.', argv, HELP);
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
