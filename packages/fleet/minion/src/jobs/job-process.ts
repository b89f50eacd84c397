import { lstatSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isCalledMalformed, type JobReturn, jobOffer } from '@saltern/bus';
import { unpack } from '@saltern/codecs';
import { createDaemonLogger, type Logger, type MinionConfig, restoreMinionConfig } from '@saltern/config';
import { watchProcessGroups } from '@saltern/host';
import { holdsSecrets } from '@saltern/jobs';
import { hasRunOwnCode } from '@saltern/runtime';
import { type Mapping, messageOf } from '@saltern/values';
import { assembleMinion } from '../assemble.ts';
import type { BaseGrains } from '../grains/keeper.ts';
import type { MasterLink } from '../remote/link.ts';
import { onDemandLink, remoteOver } from '../remote/remote.ts';
import { surviveStrayErrors } from '../stray-errors.ts';
import { execute, unsentReturn } from './execute.ts';
import { Journal } from './journal.ts';

type SentJob = [given: Mapping, offer: Mapping, baseGrains: Mapping | null];

const RETRY_MS = 2000;
const MAX_JOBS = 100;
const MAX_SPARE_BYTES = 160 * 2 ** 20;

/** The outbox is the way; with no room in it or in `sock_dir`, the return goes straight to the master. It is never given up. */
async function handIn(jid: string, result: JobReturn, journal: Journal, link: MasterLink, log: Logger): Promise<void> {
  for (let sent = result; ; ) {
    try {
      return journal.recordReturn(jid, result);
    } catch (error) {
      log.error(`Cannot write the return of job ${jid} to the outbox: ${messageOf(error)}`);
    }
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
async function runJob([, offered, base]: SentJob, config: MinionConfig, log: Logger): Promise<boolean> {
  const offer = jobOffer.parse(offered);
  const link = onDemandLink(config.settings);
  const journal = new Journal(config.settings);
  const stopWatching = watchProcessGroups((groups) => journal.recordCommands(offer.jid, groups));

  const baseGrains = base ? (Object.fromEntries(base) as BaseGrains) : undefined;
  const parts = assembleMinion({ config, log, baseGrains, remote: remoteOver({ config, link, jid: offer.jid }) });
  let hasSecrets = holdsSecrets(offer);
  const open: typeof parts.secrets.open = (...token) => {
    hasSecrets = true;
    return parts.secrets.open(...token);
  };
  const result = await execute({ ...parts, secrets: { ...parts.secrets, open } }, offer);
  await handIn(offer.jid, result, journal, link, log);
  await link.close();
  stopWatching();
  return !hasSecrets;
}

/** What one job could change in a process and so pass on to the next. Node reads the time zone only once. */
const surroundings = (): string =>
  JSON.stringify([process.env, process.umask(), lstatSync('/etc/localtime', { throwIfNoEntry: false })?.ctimeMs]);

/** `undefined` when the daemon has no more, or is gone. */
function nextJob(): Promise<Uint8Array | undefined> {
  return new Promise((resolve) => {
    const take = (job?: unknown): void => {
      process.off('message', take).off('disconnect', take);
      resolve(job instanceof Uint8Array ? job : undefined);
    };
    process.on('message', take).on('disconnect', take);
    if (process.connected) process.send?.('spare', (error: Error | null) => error && take());
    else take();
  });
}

/**
 * The process of a job. It does nothing until the daemon, having recorded it, has sent the whole job. It takes another
 * only while it is as good as new.
 */
export async function runJobProcess(): Promise<void> {
  let job = unpack(readFileSync(0)) as SentJob;
  const config = restoreMinionConfig(job[0]);
  const log = createDaemonLogger(config.settings);
  const atFirst = surroundings();
  surviveStrayErrors(log);
  for (let count = 1; await runJob(job, config, log); count++) {
    const isWorn = count >= MAX_JOBS || process.memoryUsage.rss() > MAX_SPARE_BYTES;
    if (isWorn || hasRunOwnCode() || surroundings() !== atFirst) return;
    const next = await nextJob();
    if (!next) return;
    job = unpack(next) as SentJob;
  }
}
