import { loadMaster } from '@saltern/master';
import { becomeMastersUser } from '../become-user.ts';
import { openLog } from '../flags/command.ts';
import { ownCommand } from '../own-command.ts';
import { announceStart, readDaemonFlags, reloadOnHangUp, startDetached, stopSignal } from './life-cycle.ts';
import { loadUsableConfig } from './unit-config.ts';

const HELP = {
  Signals: {
    SIGTERM: 'Stop. Running jobs go on, and their returns arrive when the master is back',
    SIGHUP:
      'Reload the config. If it does not load, the old one stays. A right that is taken away ends at once, ' +
      "for earlier tokens too, and closes that user's streams. The log names any changed setting that needs " +
      'a restart',
  },
  Processes: {
    'salt-render': 'Renders pillar and tops',
    'salt-reactions': 'Renders reactor files',
    'salt-orch': 'An orchestration, or a runner of your own',
    'salt-engine': 'An engine',
    'salt-event-return': 'Hands events to event_return',
  },
};

export async function run(argv: string[]): Promise<number> {
  const { source, detach } = readDaemonFlags('salt-master', 'The master daemon.', argv, HELP);
  if (detach) return startDetached();
  const config = await loadUsableConfig('master', source);
  becomeMastersUser(config.settings, [config.settings.log_file, config.settings.pidfile]);
  const log = openLog(config, config.settings.log_file);
  const signal = stopSignal();
  const stopping = new AbortController();
  void signal.then(() => stopping.abort());
  const { startMaster, startMasterOnceStoreIsUp } = await loadMaster();
  // Under `-d`, a terminal or a boot script waits to hear how the start went.
  const master = process.send
    ? await startMaster(config, log, { ownCommand })
    : await startMasterOnceStoreIsUp(config, log, { ownCommand }, stopping.signal);
  if (master) {
    announceStart(config.settings.pidfile, log);
    reloadOnHangUp(log, async () => master.reload(await loadUsableConfig('master', source)));
  }
  log.info(`Stopping on ${await signal}`);
  await master?.stop();
  process.exit(0);
}
