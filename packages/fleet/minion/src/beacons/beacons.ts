import { nextJid } from '@saltern/jobs';
import { syncedCodeStamp } from '@saltern/registry';
import { createBuiltInCatalog, runCall } from '@saltern/runtime';
import { type Beacon, beaconsOf, faultLogger, OwnSection, readBeacons } from '@saltern/schedule';
import { describeError, equals, mapping, str, UserError } from '@saltern/values';
import type { BackgroundTask, TaskParts } from '../schedule/background-task.ts';
import { fileSensor } from './file-sensor.ts';
import { ownSensor } from './own-sensor.ts';
import { diskSensor, loadSensor, serviceSensor } from './readings.ts';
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
      const { value, fault } = await runCall(builtIn, { fun, args, kwargs: new Map() }, nextJid('run'));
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
    const sensor = this.sensorOf(beacon, complain, stateRuns);

    let isBusy = false;
    const look = async (): Promise<void> => {
      if (isBusy) return;
      isBusy = true;
      try {
        if (stateRuns?.isUnderWay()) return;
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
    const timer = setInterval(look, intervalMs).unref();
    const stop = (): void => {
      clearInterval(timer);
      sensor.close?.();
    };
    void look();
    return stop;
  }

  private sensorOf(beacon: Beacon, complain: (message: string) => void, stateRuns?: StateRuns): Sensor {
    if (beacon.kind === 'own') return ownSensor(beacon.module, beacon.options, this.parts);
    if (beacon.kind === 'service') return serviceSensor(beacon.options, this.ask);
    if (beacon.kind === 'load') return loadSensor(beacon.options);
    if (beacon.kind === 'diskusage') return diskSensor(beacon.options, this.ask);
    return fileSensor(beacon.options, {
      python: this.parts.minion.config.settings.python_executable,
      stateRuns,
      complain,
    });
  }
}
