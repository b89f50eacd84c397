import { setTimeout as sleep } from 'node:timers/promises';
import type { Notices } from '@saltern/store';
import { describeError, UserError } from '@saltern/values';
import { alone } from './alone.ts';
import type { Cluster } from './cluster.ts';
import type { ClusterParts, Joined, JoinOptions } from './joined.ts';
import { Mailbox } from './mailbox.ts';
import { Membership } from './membership.ts';
import { JobOwners } from './owners.ts';
import { inRounds } from './rounds.ts';
import { SharedSeats } from './seats.ts';
import { shareEvents } from './shared-events.ts';
import { SharedRows } from './shared-rows.ts';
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
  const seats = new SharedSeats(records, membership, mailbox);
  const owners = new JobOwners(membership, mailbox, seats);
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
  const renew = inRounds(quietly(() => membership.renew()));
  const read = quietly(mailbox.read);

  async function start(parts: ClusterParts): Promise<void> {
    rows.start(parts, mailbox);
    membership.on('expelled', () => parts.jobs.giveUpAll());
    seats.start(parts);
    owners.start(parts);
    const announceAudience = shareEvents(parts.events, membership, mailbox);
    const introduce = (to?: string): void => {
      seats.announceAll(to);
      announceAudience(to);
    };
    const takeOver = inRounds(quietly(() => adoptOrphans(parts, membership)));
    mailbox.on('hello', (_letter, newcomer) => introduce(newcomer));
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
      quietly(() => seats.lookForLostJobs()),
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
      seats,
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
