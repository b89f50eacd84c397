import { EventEmitter, once } from 'node:events';
import { type JobOffer, jobOffer, type Session } from '@saltern/bus';
import type { ClusterRecords } from '@saltern/store';
import { REPLACED, TWIN_ANSWER_MS } from '../fleet/gate.ts';
import { LOST_BY_THE_MINION } from '../jobs/jobs.ts';
import type { ClusterSessions } from './cluster.ts';
import { coalesced, pause } from './coalesce.ts';
import type { ClusterParts } from './joined.ts';
import type { Mailbox } from './mailbox.ts';
import type { Membership } from './membership.ts';
import { type Messages, toMapping } from './messages.ts';

interface OwnSession {
  /** 0 until it has been drawn. */
  rank: number;
  /** Once it is ready: the jobs that it had then or has claimed since, until their returns are stored. */
  held?: Set<string>;
}

interface RemoteSession {
  readonly master: string;
  readonly rank: number;
}

/**
 * A minion leaves a frozen master, which wakes believing that it still has it. So each daemon's session gets a rank
 * from the database before it is welcomed. A session that becomes ready was welcomed before the minion began its next,
 * so among the ready ones the highest rank is the latest, in whatever order the masters hear of them.
 */
export class SharedSessions implements ClusterSessions {
  readonly elsewhere = new Map<string, RemoteSession>();
  private readonly coming = new Map<string, RemoteSession>();
  private readonly own = new Map<Session, OwnSession>();
  private readonly ended = new WeakSet<Session>();
  /** They could not sign in again while the store was away. */
  private readonly shutOut = new Set<string>();
  private readonly highestRanks = new Map<string, number>();
  private readonly offers = new Map<JobOffer, Map<string, Messages['offer']['minions']>>();
  private readonly probes = new EventEmitter().setMaxListeners(0);
  private readonly drawRanks: () => Promise<{ next: number }>;
  private parts!: ClusterParts;

  constructor(
    records: ClusterRecords,
    private readonly membership: Membership,
    private readonly mailbox: Mailbox,
  ) {
    this.drawRanks = coalesced(async (count) => ({ next: (await records.draw('sessions', count)) - count + 1 }));
  }

  start(parts: ClusterParts): void {
    const { mailbox, membership } = this;
    this.parts = parts;
    mailbox.on('coming', ({ minion, rank }, master) => this.coming.set(minion, { master, rank }));
    mailbox.on('ready', (message, master) => this.takeElsewhere(message, master));
    mailbox.on('left', ({ minion, rank, isAwaited }) => {
      if (isAwaited && this.elsewhere.get(minion)?.rank === rank) parts.presence.expectBack([minion]);
      if (this.coming.get(minion)?.rank === rank) this.coming.delete(minion);
      if (this.elsewhere.get(minion)?.rank === rank && this.elsewhere.delete(minion)) parts.jobs.minionLeft(minion);
    });
    mailbox.on('probe', async ({ minion }, requester) => {
      const isAlive = (await parts.presence.daemon(minion)?.answersWithin?.(TWIN_ANSWER_MS)) === true;
      mailbox.postIfAble('probed', { minion, isAlive }, requester);
    });
    mailbox.on('probed', ({ minion, isAlive }) => this.probes.emit(`/${minion}`, isAlive));
    mailbox.on('doubt', ({ minion, jid }, requester) => void this.look(minion, jid, requester));
    mailbox.on('holds', ({ minion, jid }) => parts.jobs.driver(jid)?.minionHolds(minion));
    membership.on('gone', (lease) => this.forgetSessionsOf((master) => master === lease));
    membership.on('back', () => {
      // That those of other masters have left may not have been heard yet.
      parts.presence.expectBack([...this.shutOut, ...this.elsewhere.keys()]);
      this.shutOut.clear();
    });
    membership.on('expelled', () => this.forgetSessionsOf(() => true));
  }

  async register(session: Session): Promise<void> {
    const entry = { rank: 0 };
    this.own.set(session, entry);
    entry.rank = (await this.drawRanks()).next++;
    if (this.own.has(session)) this.announce(session, entry);
  }

  take(session: Session, held: ReadonlySet<string>): boolean {
    const entry = this.own.get(session);
    if (!entry || this.isOutdated(session)) {
      session.end(REPLACED);
      return false;
    }
    entry.held = new Set(held);
    this.highestRanks.set(session.id, entry.rank);
    this.announce(session, entry);
    if (this.elsewhere.delete(session.id)) this.parts.jobs.minionLeft(session.id);
    return true;
  }

  leave(session: Session): void {
    const entry = this.own.get(session);
    this.own.delete(session);
    this.ended.add(session);
    if (entry?.held && this.isUnsure()) this.shutOut.add(session.id);
    if (!entry?.rank) return;
    // Only this master knows that it has stalled, and that the minion has left for that reason.
    const isAwaited = entry.held !== undefined && this.parts.presence.isAwaited(session.id);
    this.mailbox.post('left', { minion: session.id, rank: entry.rank, isAwaited });
  }

  isOutdated(session: Session): boolean {
    const entry = this.own.get(session);
    return this.ended.has(session) || (entry !== undefined && !this.isLatest(session.id, entry.rank));
  }

  isLatest(minion: string, rank: number): boolean {
    return rank >= (this.highestRanks.get(minion) ?? 0);
  }

  /** Of the minion's daemon on this master. */
  ownSessionOf(minion: string): Readonly<OwnSession> | undefined {
    const session = this.parts.presence.daemon(minion);
    return session && this.own.get(session);
  }

  /** A master that has died or frozen does not answer, and its minions are let in. */
  async answersElsewhere(minion: string): Promise<boolean> {
    const entry = this.elsewhere.get(minion);
    if (!entry) return false;
    this.mailbox.postIfAble('probe', { minion }, entry.master);
    const answer = once(this.probes, `/${minion}`, { signal: AbortSignal.timeout(TWIN_ANSWER_MS) });
    return answer.then(
      ([isAlive]) => isAlive,
      () => false,
    );
  }

  isComing(minion: string): boolean {
    return this.coming.has(minion);
  }

  isUnsure(): boolean {
    return !this.membership.isSteady();
  }

  /** A wave of offers is one message to each master. */
  offer(minion: string, offer: JobOffer): void {
    const entry = this.elsewhere.get(minion);
    if (!entry) return;
    if (this.offers.size === 0) queueMicrotask(() => this.postOffers());
    const byMaster = this.offers.get(offer) ?? new Map<string, Map<string, number>>();
    this.offers.set(
      offer,
      byMaster.set(entry.master, (byMaster.get(entry.master) ?? new Map()).set(minion, entry.rank)),
    );
  }

  /** An offer that was held up must not reach a later session, which may have run the job and lost it. Gives its id. */
  deliver({ offer: fields, minions }: Messages['offer']): string {
    const offer = jobOffer.parse(fields);
    for (const [minion, rank] of minions)
      if (this.ownSessionOf(minion)?.rank === rank) this.parts.presence.offer(minion, offer);
    return offer.jid;
  }

  /** Its latest session may be another, so it is no more than a doubt. */
  reportMissing(minion: string, jid: string): void {
    this.doubt(minion, jid);
  }

  doubt(minion: string, jid: string): void {
    const entry = this.elsewhere.get(minion);
    if (entry) this.mailbox.post('doubt', { minion, jid }, entry.master);
    else void this.look(minion, jid);
  }

  /** A job can end with a minion silent just as that signs in here without it, and then nobody else will ask. */
  async lookForLostJobs(): Promise<void> {
    for (const { minion, jid } of await this.parts.records.silentTargets())
      if (this.ownSessionOf(minion)?.held?.has(jid) === false) await this.look(minion, jid);
  }

  /** To a master that has just joined, or to all when this one has. */
  announceAll(to?: string): void {
    for (const [session, entry] of this.own) if (entry.rank > 0) this.announce(session, entry, to);
  }

  private announce({ id: minion }: Session, { rank, held }: OwnSession, to?: string): void {
    if (held) this.mailbox.post('ready', { minion, rank, held: [...held] }, to);
    else this.mailbox.post('coming', { minion, rank }, to);
  }

  private takeElsewhere({ minion, rank, held }: Messages['ready'], master: string): void {
    const { presence, jobs } = this.parts;
    if (this.coming.get(minion)?.rank === rank) this.coming.delete(minion);
    if (!this.isLatest(minion, rank) || this.elsewhere.get(minion)?.rank === rank) return;
    const wasElsewhere = this.elsewhere.has(minion);
    this.highestRanks.set(minion, rank);
    this.elsewhere.set(minion, { master, rank });
    presence.notice(minion);
    const session = presence.daemon(minion);
    if (session && this.isOutdated(session)) session.end(REPLACED);
    else if (wasElsewhere) jobs.minionLeft(minion);
    jobs.minionCame(minion, new Set(held));
  }

  private forgetSessionsOf(isGone: (master: string) => boolean): void {
    const { presence, jobs } = this.parts;
    const remove = (entries: Map<string, RemoteSession>): string[] =>
      [...entries].flatMap(([minion, { master }]) => (isGone(master) && entries.delete(minion) ? minion : []));
    const minions = remove(this.elsewhere);
    if (this.isUnsure()) for (const minion of minions) this.shutOut.add(minion);
    presence.expectBack([...minions, ...remove(this.coming)]);
    for (const minion of minions) jobs.minionLeft(minion);
  }

  private postOffers(): void {
    for (const [offer, byMaster] of this.offers)
      for (const [master, minions] of byMaster)
        this.mailbox.postIfAble('offer', { offer: toMapping(offer), minions }, master);
    this.offers.clear();
  }

  /** A job's claim is stored after its session's readiness, so a master that has caught up knows of any later session. */
  private async look(minion: string, jid: string, requester?: string): Promise<void> {
    const { jobs } = this.parts;
    const entry = this.ownSessionOf(minion);
    // Any other session is judged by what it holds when it is ready.
    while (entry?.held && entry === this.ownSessionOf(minion)) {
      if (!(await this.mailbox.catchUp()) || entry !== this.ownSessionOf(minion)) await pause();
      else if (!entry.held.has(jid)) {
        if (await jobs.takeReturn(minion, jid, LOST_BY_THE_MINION).then(() => true, pause)) return;
      } else if (requester) return this.mailbox.post('holds', { minion, jid }, requester);
      else return jobs.driver(jid)?.minionHolds(minion);
    }
  }
}
