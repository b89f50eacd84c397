import { setTimeout as sleep } from 'node:timers/promises';
import type { Notices } from '@saltern/store';
import { describeError, UserError } from '@saltern/values';
import { alone } from './alone.ts';
import type { Cluster } from './cluster.ts';
import { coalesced } from './coalesce.ts';
import type { ClusterParts, Joined, JoinOptions } from './joined.ts';
import { Mailbox } from './mailbox.ts';
import { Membership } from './membership.ts';
import { JobOwners } from './owners.ts';
import { shareEvents } from './shared-events.ts';
import { SharedRows } from './shared-rows.ts';
import { SharedSessions } from './shared-sessions.ts';
import { shareSnapshots } from './shared-snapshots.ts';
import { adoptOrphans } from './takeover.ts';

const [BEAT_MS, SLOW_BEAT_MS] = [1000, 15_000];
/** Before the others, who have expelled this master by then, stop expecting its minions. */
const OUT_OF_DATE_AFTER_MS = 15_000;
const LEAVE_WITHIN_MS = 3000;
const WRITE_AGAIN_MS = 500;

/** Masters that share a PostgreSQL. */
export async function joinCluster(options: JoinOptions, notices: Notices): Promise<Joined> {
  const { store, log, name, isDaemon } = options;
  const records = store.cluster;
  const membership = new Membership(records, name, log);
  const mailbox = new Mailbox(records, membership, log);
  const waking: Pick<Cluster, 'notify' | 'listen'> = {
    notify: (channel, payload) => notices.send(channel, payload).catch(() => {}),
    listen: (channel, listener) => notices.listen(channel, listener),
  };
  const common = {
    ...waking,
    snapshots: shareSnapshots(store, waking),
    async shouldWriteAgain() {
      do await sleep(WRITE_AGAIN_MS, undefined, { ref: false });
      while (isDaemon && !(await mailbox.catchUp()));
      return true;
    },
    self: membership.self,
    isAlive: (self) => membership.isAlive(self),
    masters: () => membership.names(),
    once: (what, slot) => records.once(what, slot),
    tellOfChange: (what, minion) => mailbox.post(what, { minion }),
  } satisfies Partial<Cluster>;
  if (!isDaemon) {
    await membership.look();
    const idle = alone(options);
    return { ...idle, cluster: { ...idle.cluster, ...common } };
  }

  const rows = new SharedRows();
  const sessions = new SharedSessions(records, membership, mailbox);
  const owners = new JobOwners(membership, mailbox, sessions);
  const stopping = new AbortController();
  const { signal } = stopping;

  /** That the database is away is logged where it is noticed, and the next beat tries again. */
  const quietly = (work: () => Promise<unknown>) => async (): Promise<void> => {
    try {
      if (!signal.aborted) await work();
    } catch (error) {
      if (!signal.aborted) log[error instanceof UserError ? 'debug' : 'error'](describeError(error));
    }
  };
  async function everyBeat(work: () => Promise<void>, beatMs = BEAT_MS): Promise<void> {
    while (await sleep(beatMs, true, { signal }).catch(() => false)) await work();
  }
  const renew = coalesced(quietly(() => membership.renew()));
  const read = quietly(mailbox.read);

  async function start(parts: ClusterParts): Promise<void> {
    rows.start(parts, mailbox);
    membership.on('expelled', () => parts.jobs.giveUpAll());
    sessions.start(parts);
    owners.start(parts);
    const announceAudience = shareEvents(parts.events, membership, mailbox);
    const introduce = (to?: string): void => {
      sessions.announceAll(to);
      announceAudience(to);
    };
    const takeOver = coalesced(quietly(() => adoptOrphans(parts, membership)));
    mailbox.on('hello', (_message, newcomer) => introduce(newcomer));
    membership.on('gone', takeOver).on('expelled', renew);
    membership.on('joined', () => {
      rows.readAllAgain();
      mailbox.post('hello', {});
      introduce();
    });
    const onNotice = (recipient: string): unknown => recipient === membership.lease && read();
    await notices.listen(records.channel, { onNotice, onResumed: read });
    mailbox.post('hello', {});
    await mailbox.read();
    await takeOver();

    // Each on its own, so that none waits for another that waits for a lock.
    void everyBeat(read);
    void everyBeat(takeOver);
    void everyBeat(quietly(async () => (await membership.expelOverdue()) && read()));
    void everyBeat(quietly(() => mailbox.discardRead()));
    void everyBeat(
      quietly(() => sessions.lookForLostJobs()),
      SLOW_BEAT_MS,
    );
    void everyBeat(async () => parts.gate.dismissAllIfOutOfDate());
    const tidy = quietly(() => records.discardMailToNobody());
    membership.on('gone', tidy).on('joined', tidy);
    await tidy();
  }

  await membership.begin();
  void everyBeat(renew);
  return {
    cluster: {
      ...common,
      catchUp: () => mailbox.catchUp(),
      readAgain: (minion) => rows.readAgain(minion),
      isOutOfDate: () => mailbox.behindMs() > OUT_OF_DATE_AFTER_MS,
      sessions,
      owners,
    },
    start,
    async leave() {
      stopping.abort();
      membership.removeAllListeners();
      await Promise.race([
        records.leave(membership.lease).catch(() => {}),
        sleep(LEAVE_WITHIN_MS, undefined, { ref: false }),
      ]);
    },
  };
}
