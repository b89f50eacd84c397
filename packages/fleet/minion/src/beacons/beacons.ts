import { nextJid, splitArguments } from '@saltern/jobs';
import { syncedCodeStamp } from '@saltern/registry';
import { createBuiltInCatalog, runCall } from '@saltern/runtime';
import { type Beacon, beaconsOf, faultLogger, OwnSection, readBeacons } from '@saltern/schedule';
import { describeError, equals, mapping, str, timerMs, UserError } from '@saltern/values';
import type { BackgroundTask, TaskParts } from '../schedule/background-task.ts';
import { BeaconSender } from './sender.ts';
import type { Ask, Sensor } from './sensor.ts';
import { StateRuns } from './state-runs.ts';

const SAME_COMPLAINT_EVERY_MS = 10 * 60_000;
const LOOK_FOR_SYNCS_MS = 2000;
const LONGEST_TAG = 4096;

/** Follows the beacons of the config, the pillar and the `beacons` functions. */
export class Beacons implements BackgroundTask {
  private readonly section: OwnSection;
  private readonly sender: BeaconSender;
  private readonly logFaults: ReturnType<typeof faultLogger>;
  private readonly ask: Ask;
  private readonly active = new Map<string, { readonly beacon: Beacon; stop(): void }>();
  private codeStamp?: string;
  private lookingForSyncs?: NodeJS.Timeout;

  constructor(private readonly parts: TaskParts) {
    const { minion, link } = parts;
    const builtIn = { ...minion, catalog: createBuiltInCatalog() };
    this.section = new OwnSection(minion.config.settings, 'beacons');
    this.sender = new BeaconSender((events) =>
      link.insist('beacon', { events }).catch((error) => {
        minion.log.error(`Dropped ${events.length} events of beacons, which cannot be sent: ${describeError(error)}`);
      }),
    );
    this.logFaults = faultLogger(minion.log, 'beacon');
    this.ask = async (fun, ...args) => {
      const { value, fault } = await runCall(builtIn, { fun, ...splitArguments(args) }, nextJid('run'));
      if (fault) throw new UserError(str(value));
      return value;
    };
  }

  /** A beacon whose declaration is as it was goes on undisturbed. */
  refresh(): void {
    const { settings } = this.parts.minion.config;
    const stampBefore = this.codeStamp;
    this.codeStamp = syncedCodeStamp(settings, 'beacons');
    const { entries, faults } = readBeacons(this.section.over(this.section.readNote('pillar')), beaconsOf(settings));
    clearInterval(this.lookingForSyncs);
    if (entries.length + faults.length > 0)
      this.lookingForSyncs = setInterval(() => this.followSync(), LOOK_FOR_SYNCS_MS).unref();
    this.logFaults(faults);
    const wanted = new Map(entries.filter(({ enabled }) => enabled).map((beacon) => [beacon.name, beacon]));
    for (const [name, { beacon, stop }] of this.active) {
      const now = wanted.get(name);
      const hasSameCode = now?.kind === beacon.kind && (beacon.kind !== 'own' || this.codeStamp === stampBefore);
      if (hasSameCode && equals(now.declared, beacon.declared)) continue;
      stop();
      this.active.delete(name);
    }
    for (const [name, beacon] of wanted)
      if (!this.active.has(name)) this.active.set(name, { beacon, stop: this.start(beacon) });
  }

  stop(): void {
    for (const { stop } of this.active.values()) stop();
    this.sender.stop();
    clearInterval(this.lookingForSyncs);
  }

  private followSync(): void {
    const { config, log } = this.parts.minion;
    try {
      if (syncedCodeStamp(config.settings, 'beacons') !== this.codeStamp) this.refresh();
    } catch (error) {
      clearInterval(this.lookingForSyncs);
      log.error(`Cannot follow the beacons of _beacons/: ${describeError(error)}`);
    }
  }

  private start(beacon: Beacon): () => void {
    const { config, log } = this.parts.minion;
    const { name, intervalMs, isQuietDuringStateRuns } = beacon;
    const stateRuns = isQuietDuringStateRuns ? new StateRuns(config.settings.sock_dir) : undefined;

    let last = { message: '', atMs: 0 };
    const complain = (message: string): void => {
      if (message === last.message && performance.now() - last.atMs < SAME_COMPLAINT_EVERY_MS) return;
      last = { message, atMs: performance.now() };
      log.warn(`The beacon '${name}': ${message}`);
    };
    const loading = this.sensorOf(beacon, complain, stateRuns);

    let [isBusy, isStopped] = [false, false];
    const look = async (): Promise<void> => {
      if (isBusy) return;
      isBusy = true;
      try {
        const sensor = await loading;
        if (isStopped || stateRuns?.isUnderWay()) return;
        const events = (await sensor.look(performance.now())).map(({ tag = '', data }) => ({
          tag: `${name}/${tag}`.slice(0, LONGEST_TAG),
          data: mapping(data),
        }));
        if (beacon.runsOnce) stop();
        if (this.sender.send(events) > 0)
          complain('Events come faster than they can be sent, and the oldest are dropped');
      } catch (error) {
        complain(describeError(error));
      } finally {
        isBusy = false;
      }
    };
    const timer = setInterval(look, timerMs(intervalMs)).unref();
    const stop = (): void => {
      clearInterval(timer);
      isStopped = true;
      loading.then((sensor) => sensor.close?.()).catch((error) => complain(describeError(error)));
    };
    void look();
    return stop;
  }

  /** Each kind is loaded only when a beacon has it. */
  private async sensorOf(beacon: Beacon, complain: (message: string) => void, stateRuns?: StateRuns): Promise<Sensor> {
    const { ask, parts } = this;
    const [readings, machine] = [() => import('./readings.ts'), () => import('./machine-sensors.ts')];
    switch (beacon.kind) {
      case 'own':
        return (await import('./own-sensor.ts')).ownSensor(beacon.module, beacon.options, parts);
      case 'service':
        return (await readings()).serviceSensor(beacon.options, ask);
      case 'load':
        return (await readings()).loadSensor(beacon.options);
      case 'diskusage':
        return (await readings()).diskSensor(beacon.options, ask);
      case 'memusage':
      case 'swapusage':
        return (await machine()).usageSensor(beacon.kind, beacon.options, ask);
      case 'ps':
        return (await machine()).processSensor(beacon.options);
      case 'network_info':
        return (await machine()).networkSensor(beacon.options, ask);
      case 'pkg':
        return (await machine()).packageSensor(beacon.options, ask);
      case 'status':
        return (await machine()).statusSensor(beacon.options, ask);
      case 'cert_info':
        return (await import('./certificate-sensor.ts')).certificateSensor(beacon.options, ask, complain);
      case 'log':
        return (await import('./log-sensor.ts')).logSensor(beacon.options);
      case 'wtmp':
      case 'btmp':
        return (await import('./login-sensor.ts')).loginSensor(beacon.kind, beacon.options, ask);
      case 'journald':
        return (await import('./journal-sensor.ts')).journalSensor(beacon.options, complain);
      case 'inotify': {
        const python = parts.minion.config.settings.python_executable;
        return (await import('./file-sensor.ts')).fileSensor(beacon.options, { python, stateRuns, complain });
      }
    }
  }
}
