import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type JobReturn, jobOffer } from '@saltern/bus';
import { createDaemonLogger, type Logger, restoreMinionConfig } from '@saltern/config';
import { type Mapping, messageOf, unpack } from '@saltern/data';
import { watchProcessGroups } from '@saltern/modules';
import { assembleMinion } from '../assemble.ts';
import type { BaseGrains } from '../grains/keeper.ts';
import type { MasterLink } from '../remote/link.ts';
import { onDemandLink, remoteOver } from '../remote/remote.ts';
import { surviveStrayErrors } from '../stray-errors.ts';
import { execute } from './execute.ts';
import { Journal } from './journal.ts';

const RETRY_MS = 2000;

/** The outbox is the way; with a full disk the return goes straight to the master. It is never given up. */
async function handIn(jid: string, result: JobReturn, journal: Journal, link: MasterLink, log: Logger): Promise<void> {
  for (;;) {
    try {
      return journal.recordReturn(jid, result);
    } catch (error) {
      log.error(`Cannot write the return of job ${jid} to the outbox: ${messageOf(error)}`);
    }
    try {
      await link.request('return', { jid, result });
      return;
    } catch {
      await sleep(RETRY_MS);
    }
  }
}

/** The process of one job. It does nothing until the daemon, having recorded it, has sent the whole job. */
export async function runJobProcess(): Promise<void> {
  const [given, offered, base] = unpack(readFileSync(0)) as [Mapping, Mapping, Mapping | null];
  const config = restoreMinionConfig(given);
  const offer = jobOffer.parse(offered);
  const log = createDaemonLogger(config.settings);
  const link = onDemandLink(config.settings);
  const journal = new Journal(config.settings);
  surviveStrayErrors(log);
  watchProcessGroups((groups) => journal.recordCommands(offer.jid, groups));

  const baseGrains = base ? (Object.fromEntries(base) as BaseGrains) : undefined;
  const parts = assembleMinion({ config, log, baseGrains, remote: remoteOver({ config, link, jid: offer.jid }) });
  await handIn(offer.jid, await execute(parts, offer), journal, link, log);
  await link.close();
}
