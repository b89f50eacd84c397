import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { listenOnBus } from '@saltern/bus';
import type { Logger, MasterConfig, MasterSettings } from '@saltern/config';
import { daemonLockIn, tryLock } from '@saltern/disk';
import { openStore, type Store, StoreAwayError } from '@saltern/store';
import { describeError, UserError } from '@saltern/values';
import { noteSeen } from './activity.ts';
import { AuditLog } from './audit/audit-log.ts';
import { busListener } from './bus-handlers.ts';
import type { Cluster } from './cluster/cluster.ts';
import { openCluster } from './cluster/open.ts';
import { EventBus } from './events.ts';
import { Gate } from './fleet/gate.ts';
import { KeyRing } from './fleet/key-ring.ts';
import { Matcher } from './fleet/matching.ts';
import { Mine } from './fleet/mine.ts';
import { MinionData } from './fleet/minion-data.ts';
import { Presence } from './fleet/presence.ts';
import { Jobs } from './jobs/jobs.ts';
import { expireJobs } from './jobs/retention.ts';
import { freeSpareSpaceIfFull } from './jobs/spare-space.ts';
import { listenLocally } from './local-server.ts';
import { MasterKeys } from './master-keys.ts';
import type { MasterParts } from './parts.ts';
import { reload } from './reload.ts';
import { RenderPool } from './render/pool.ts';
import { startRun } from './runs/start.ts';
import { SERVICES } from './services.ts';
import { Trees } from './trees/trees.ts';

interface MasterOptions {
  readonly ownCommand: MasterParts['ownCommand'];
}

export interface Running {
  /** Takes over the settings that can change while it runs, and names the others in the log. */
  reload(config: MasterConfig): Promise<void>;
  stop(): Promise<void>;
}

type CleanUp = () => unknown;

export class StoreInUseError extends UserError {}

const [DAEMON, BRIEF_USE] = ['the daemon', 'a command'];
const WAIT_FOR_A_COMMAND_MS = 30_000;
const STORE_RETRY_MS = 1000;

/** One process at a time owns the store: the daemon or, while that is down, a command. */
async function lockStore(dataDir: string, note: string): Promise<CleanUp> {
  const giveUpAt = performance.now() + WAIT_FOR_A_COMMAND_MS;
  for (;;) {
    const attempt = await tryLock(daemonLockIn(dataDir), note);
    if ('release' in attempt) return attempt.release;
    if (attempt.holder.note === DAEMON || performance.now() > giveUpAt) {
      throw new StoreInUseError(`A master with this root_dir is already running as PID ${attempt.holder.pid}`);
    }
    await sleep(50);
  }
}

const nameOf = ({ interface: address, bus_port }: MasterSettings): string =>
  `${hostname()}${['0.0.0.0', '::'].includes(address) ? '' : `/${address}`}:${bus_port}`;

async function assemble(
  config: MasterConfig,
  log: Logger,
  store: Store,
  audit: AuditLog,
  pool: RenderPool,
  cluster: Cluster,
  { ownCommand }: MasterOptions,
): Promise<MasterParts> {
  const { settings } = config;
  const trees = new Trees({ settings, log, store, cluster });
  const [events, presence] = [new EventBus(), new Presence(cluster.sessions)];
  const keys = await KeyRing.load(store.minions, settings, cluster, log);
  const data = await MinionData.load({ records: store.minions, keys, pool, settings, log, cluster });
  const matcher = new Matcher(keys, data, settings, log);
  const common = { audit, settings, log, events, presence, keys, data, matcher, trees, cluster, records: store.jobs };
  const jobs = new Jobs(common);
  const masterKeys = await MasterKeys.load({ ...common, store });
  const gate = new Gate({
    ...common,
    masterKeys,
    onDaemonLeft(minion) {
      jobs.minionLeft(minion);
      void noteSeen({ keys, store }, minion);
    },
    onDisowned: (minion) => data.forget(minion),
  });
  const parts: MasterParts = {
    ...common,
    config,
    ownCommand,
    store,
    pool,
    jobs,
    gate,
    masterKeys,
    mine: new Mine(store.minions, matcher, cluster, config, log),
    reloads: [],
    startRun: (request) => startRun(parts, request),
  };
  return parts;
}

async function open(
  config: MasterConfig,
  log: Logger,
  options: MasterOptions,
  note: string,
  serve: (parts: MasterParts, cleanUps: CleanUp[]) => Promise<void>,
): Promise<Running> {
  const cleanUps: CleanUp[] = [];
  const stop = async (): Promise<void> => {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
  };
  try {
    const { settings } = config;
    await freeSpareSpaceIfFull(settings.data_dir);
    cleanUps.push(await lockStore(settings.data_dir, note));
    const store = await openStore(settings, log);
    const pool = new RenderPool(config, options.ownCommand('render-worker'));
    const audit = new AuditLog(store.audit, log);
    cleanUps.push(
      store.close,
      () => audit.close(),
      () => pool.close(),
    );
    const joined = await openCluster({ store, log, name: nameOf(settings), isDaemon: note === DAEMON });
    cleanUps.push(joined.leave);
    const parts = await assemble(config, log, store, audit, pool, joined.cluster, options);
    cleanUps.push(() => parts.jobs.abandon());
    await joined.start(parts);
    await serve(parts, cleanUps);
    return { stop, reload: (next) => reload(parts, next) };
  } catch (error) {
    await stop();
    throw error;
  }
}

export function startMaster(config: MasterConfig, log: Logger, options: MasterOptions): Promise<Running> {
  const { interface: address, bus_port: port, ipv6 } = config.settings;
  return open(config, log, options, DAEMON, async (parts, cleanUps) => {
    const keys = parts.masterKeys;
    cleanUps.push(await keys.follow());
    cleanUps.push(expireJobs(parts));
    // Before the ports open, so that whoever sees them open can use the commands.
    cleanUps.push((await listenLocally(parts)).close);
    for (const start of SERVICES) cleanUps.push((await start(parts)) ?? (() => {}));
    cleanUps.push((await listenOnBus({ address, port, ipv6, keys, log, listener: busListener(parts) })).close);
    log.info(`Listening on ${address}:${port}`);
  });
}

/** Waits for a PostgreSQL that is away, holding nothing meanwhile. Gives nothing if it is told to stop first. */
export async function startMasterOnceStoreIsUp(
  config: MasterConfig,
  log: Logger,
  options: MasterOptions,
  signal: AbortSignal,
): Promise<Running | undefined> {
  for (let lastCause: string | undefined; !signal.aborted; ) {
    try {
      return await startMaster(config, log, options);
    } catch (error) {
      if (!(error instanceof StoreAwayError)) throw error;
      const cause = describeError(error);
      if (cause !== lastCause) log.warn(`${cause}. The master starts when it is back.`);
      lastCause = cause;
    }
    await sleep(STORE_RETRY_MS, undefined, { signal }).catch(() => {});
  }
  return undefined;
}

/** The master's keys, store and trees without its daemon, for `salt-key` and the runners that need no minion. */
export async function withIdleMaster(
  config: MasterConfig,
  log: Logger,
  options: MasterOptions,
  work: (parts: MasterParts) => Promise<void>,
): Promise<void> {
  await (await open(config, log, options, BRIEF_USE, work)).stop();
}
