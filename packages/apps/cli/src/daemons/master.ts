import { loadMaster } from '@saltern/master';
import { becomeMastersUser } from '../become-user.ts';
import { openLog } from '../flags/command.ts';
import { ownCommand } from '../own-command.ts';
import { announceStart, readDaemonFlags, reloadOnHangUp, startDetached, stopSignal } from './life-cycle.ts';
import { loadUsableConfig } from './unit-config.ts';

export async function run(argv: string[]): Promise<number> {
  const { source, detach } = readDaemonFlags('salt-master', 'The master daemon.', argv);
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
