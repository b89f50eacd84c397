import { lstatSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isCalledMalformed, type JobOffer, type JobReturn, jobOffer } from '@saltern/bus';
import { hasParentChannel, serveParent } from '@saltern/channel';
import { unpack } from '@saltern/codecs';
import { createDaemonLogger, type Logger, type MinionConfig, restoreMinionConfig } from '@saltern/config';
import { watchProcessGroups } from '@saltern/host';
import { holdsSecrets } from '@saltern/jobs';
import { hasRunOwnCode } from '@saltern/runtime';
import { type Mapping, messageOf } from '@saltern/values';
import { assembleMinion } from '../assemble.ts';
import { guardingConfig } from '../config-guard/guard.ts';
import type { BaseGrains } from '../grains/keeper.ts';
import type { MasterLink } from '../remote/link.ts';
import { onDemandLink, remoteOver } from '../remote/remote.ts';
import { surviveStrayErrors } from '../stray-errors.ts';
import { execute, unsentReturn } from './execute.ts';
import { Journal } from './journal.ts';
import { keepPillar, NO_LINK, withKeptPillar } from './kept-pillar.ts';
import { rebootAnnouncer } from './reboot.ts';
import type { JobCalls } from './worker.ts';

const RETRY_MS = 2000;
const MAX_JOBS = 100;
const MAX_SPARE_BYTES = 160 * 2 ** 20;

/** The outbox is the way; with no room in it or in `sock_dir`, the return goes straight to the master. It is never given up. */
async function handIn(
  offer: JobOffer,
  result: JobReturn,
  journal: Journal,
  link: MasterLink,
  log: Logger,
): Promise<void> {
  const { jid } = offer;
  for (let sent = result; ; ) {
    try {
      return journal.recordReturn(jid, result);
    } catch (error) {
      log.error(`Cannot write the return of job ${jid} to the outbox: ${messageOf(error)}`);
    }
    // The daemon must first learn whether the minion is cut off, and this process would wait for ever if it is.
    if (offer.cutOffMs !== undefined || offer.undoesCutOff) return;
    try {
      await link.request('return', { jid, result: sent });
      return;
    } catch (error) {
      if (isCalledMalformed(error)) sent = unsentReturn(result, error.message);
      await sleep(RETRY_MS);
    }
  }
}

/** False when the job has opened a sealed value, whose plaintext must not stay in memory. */
async function runJob(
  offer: JobOffer,
  baseGrains: BaseGrains | undefined,
  config: MinionConfig,
  log: Logger,
): Promise<boolean> {
  const link = onDemandLink(config.settings);
  const journal = new Journal(config.settings);
  const stopWatching = watchProcessGroups((groups) => journal.recordCommands(offer.jid, groups));

  const { jid, undoesCutOff } = offer;
  const announceReboot = rebootAnnouncer(offer, journal, link);
  const remote = remoteOver({ config, link: undoesCutOff ? NO_LINK : link, jid, announceReboot });
  const assembled = assembleMinion({ config, log, baseGrains, remote });
  const parts = undoesCutOff ? withKeptPillar(assembled, journal, undoesCutOff) : assembled;
  let hasSecrets = holdsSecrets(offer);
  const open: typeof parts.secrets.open = (...token) => {
    hasSecrets = true;
    return parts.secrets.open(...token);
  };
  const watched = { ...parts, secrets: { ...parts.secrets, open } };
  const refusal = offer.cutOffMs === undefined ? undefined : await keepPillar(parts, journal, jid);
  const result = refusal ?? (await guardingConfig(config, log, () => execute(watched, offer)));
  await handIn(offer, result, journal, link, log);
  if (offer.returners) await (await import('./returners.ts')).sendToReturners(watched, offer, result);
  await link.close();
  stopWatching();
  return !hasSecrets;
}

/** What one job could change in a process and so pass on to the next. Node reads the time zone only once. */
const surroundings = (): string =>
  JSON.stringify([process.env, process.umask(), lstatSync('/etc/localtime', { throwIfNoEntry: false })?.ctimeMs]);

function jobCalls(): JobCalls {
  let setUp: { config: MinionConfig; log: Logger; atFirst: string } | undefined;
  let count = 0;
  return {
    async run(given, offer, baseGrains) {
      if (!setUp) {
        const config = restoreMinionConfig(given);
        setUp = { config, log: createDaemonLogger(config.settings), atFirst: surroundings() };
        surviveStrayErrors(setUp.log);
      }
      const { config, log, atFirst } = setUp;
      const isClean = await runJob(
        offer,
        baseGrains ?? undefined,
        config,
        log.child({ jid: offer.jid, minion: config.settings.id }),
      );
      const isWorn = ++count >= MAX_JOBS || process.memoryUsage.rss() > MAX_SPARE_BYTES;
      return isClean && !isWorn && !hasRunOwnCode() && surroundings() === atFirst;
    },
  };
}

/**
 * The process of a job. It does nothing until the daemon, having recorded it, has sent the whole job. It takes another
 * only while it is as good as new.
 */
export async function runJobProcess(): Promise<never> {
  if (hasParentChannel()) return serveParent(jobCalls(), { outlivesParent: true });
  // A daemon of release 0.1 sends the job that restarts it after an upgrade in this way, and waits for the exit.
  const [given, offer, base] = unpack(readFileSync(0)) as [Mapping, Mapping, Mapping | null];
  await jobCalls().run(given, jobOffer.parse(offer), base && (Object.fromEntries(base) as BaseGrains));
  process.exit(0);
}
