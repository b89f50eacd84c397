import { existsSync } from 'node:fs';
import { ConnectionError } from '@saltern/bus';
import { type Logger, lockMinionDaemon, type MinionConfig, minionIdFile, noteSignIn } from '@saltern/config';
import { makePrivateFolder, writeAtomically } from '@saltern/disk';
import { describeError, type Mapping, UserError } from '@saltern/values';
import { type AssembledMinion, assembleMinion } from './assemble.ts';
import { userGrainsFromProcess } from './grains/process.ts';
import { watchGrains } from './grains/watch.ts';
import { JobDispatcher } from './jobs/dispatcher.ts';
import { MineUpdates } from './jobs/mine-updates.ts';
import { JobQueue } from './jobs/queue.ts';
import { DaemonLink } from './remote/daemon-link.ts';
import { remoteOver } from './remote/remote.ts';
import { noteRestrictions } from './restrictions.ts';
import { BackgroundTasks } from './schedule/background-tasks.ts';

interface MinionDaemon {
  /** Resolves after `stop`. Rejects when the minion's config keeps it from ever signing in. */
  readonly stopped: Promise<void>;
  stop(): void;
}

interface DaemonOptions {
  /** The command that calls `runJobProcess`. */
  readonly jobCommand: readonly string[];
  /** The one that calls `runGrainsProcess`. */
  readonly grainsCommand: readonly string[];
}

/** An id that was found, not given, must not change when the host's name does. */
function rememberId({ settings }: MinionConfig, log: Logger): void {
  const file = minionIdFile(settings.config_dir);
  if (!settings.idWasFound || !settings.minion_id_caching || existsSync(file)) return;
  try {
    writeAtomically(file, settings.id, { mode: 0o644 });
  } catch (error) {
    log.warn(`Cannot keep the minion's id in ${file}: ${describeError(error)}`);
  }
}

async function startGrainsOf({ config, grains }: AssembledMinion): Promise<Mapping | undefined> {
  const names = config.settings.start_event_grains;
  if (names.length === 0) return undefined;
  const all = await grains.current().catch(() => new Map());
  return new Map([...all].filter(([name]) => names.includes(name)));
}

export async function startMinionDaemon(
  config: MinionConfig,
  daemonLog: Logger,
  { jobCommand, grainsCommand }: DaemonOptions,
): Promise<MinionDaemon> {
  const { settings } = config;
  const log = daemonLog.child({ minion: settings.id });
  if (settings.file_client === 'local') {
    throw new UserError("The daemon needs a master, but 'file_client' is local", {
      hint: 'A masterless minion runs through salt-call.',
    });
  }
  makePrivateFolder(settings.sock_dir);
  const link = new DaemonLink(settings, log);
  const userGrains = (core: Mapping): Promise<Mapping> => userGrainsFromProcess(config, log, core, grainsCommand);
  const minion = assembleMinion({ config, log, userGrains, remote: remoteOver({ config, link, isDaemon: true }) });

  const lock = await lockMinionDaemon(settings, (error) =>
    log.error(`Cannot write to ${settings.data_dir}, so returns wait in ${settings.sock_dir}: ${describeError(error)}`),
  );
  if ('holder' in lock) throw new UserError(`A minion with this root_dir is already running as PID ${lock.holder.pid}`);
  rememberId(config, log);
  const queue = new JobQueue(minion, jobCommand);
  const dispatcher = new JobDispatcher(minion, link, queue);
  const background = new BackgroundTasks({ minion, link, queue, grainsCommand });
  const mine = new MineUpdates(minion, jobCommand);

  let lastFault: string | undefined;
  /** A grains file that is broken by an edit leaves the master with the last good grains, and able to mend it. */
  async function syncGrains(again: boolean): Promise<void> {
    try {
      await minion.grains.sync(again);
      lastFault = undefined;
    } catch (error) {
      if (error instanceof ConnectionError) return;
      if (describeError(error) !== lastFault) log.error(describeError(error));
      lastFault = describeError(error);
    }
  }

  const stopWatching = watchGrains(settings, () => void syncGrains(false).then(() => background.followGrains()));
  /** The master offers the jobs that have waited before it answers `ready`. */
  let knowsBlackout = Promise.resolve();
  const stopped = link
    .keepConnected({
      onJob: (offer) => void knowsBlackout.then(() => dispatcher.take(offer)),
      async prepare() {
        await syncGrains(true);
        const startGrains = await startGrainsOf(minion);
        const ready = link.request('ready', {
          held: dispatcher.heldJobs(),
          startGrains,
          reportsDrift: true,
          reportsPackages: settings.package_report_interval > 0,
        });
        const noted = ready.then(({ fromPillar = new Map() }) => noteRestrictions(settings, fromPillar));
        knowsBlackout = noted.catch(() => {});
        const [reply] = await Promise.all([ready, noted]);
        mine.begin(reply.isNew);
        background.signedIn(reply);
        noteSignIn(settings);
      },
    })
    .finally(() => {
      stopWatching();
      mine.stop();
      background.stop();
      queue.stop();
      lock.release();
    });
  return { stopped, stop: () => link.stop() };
}
