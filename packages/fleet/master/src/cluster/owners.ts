import type { JobUpdate } from '@saltern/client';
import { UserError, type Value } from '@saltern/values';
import { answerOf } from '../jobs/answers.ts';
import type { JobDriver } from '../jobs/driver.ts';
import type { Feed, JobNews, Question } from '../jobs/questions.ts';
import { withTimeout } from '../jobs/timeout.ts';
import type { Owners } from './cluster.ts';
import { pause } from './coalesce.ts';
import type { ClusterParts } from './joined.ts';
import type { Mailbox } from './mailbox.ts';
import type { Membership } from './membership.ts';
import { type Messages, toMapping, toRecord } from './messages.ts';
import type { SharedSessions } from './shared-sessions.ts';

/** `watch` is answered with the owner's lease, and all updates follow. */
type Asked = Question | { readonly type: 'watch' };

interface Follower {
  readonly listener: (update: JobUpdate) => void;
  owner?: string;
  lose(): void;
}

const MAX_KNOWN_OWNERS = 10_000;
/** How long a job may be without an owner. A minion that is turned away asks again. */
const SEARCH_MS = 60_000;

/** Carries questions to the master that drives a job, and its answers and updates back. */
export class JobOwners implements Owners {
  /** A lease; null for a job without an owner, and undefined for one that has ended. Only leases are kept. */
  private readonly known = new Map<string, string | Promise<string | null | undefined>>();
  private readonly waiting = new Map<number, { readonly owner: string; resolve(answer?: Value): void }>();
  private readonly followers = new Map<string, Set<Follower>>();
  private readonly watchedBy = new WeakMap<JobDriver, Set<string>>();
  private asked = 0;
  private parts!: ClusterParts;

  constructor(
    private readonly membership: Membership,
    private readonly mailbox: Mailbox,
    private readonly sessions: SharedSessions,
  ) {}

  start(parts: ClusterParts): void {
    const { mailbox, membership } = this;
    this.parts = parts;
    mailbox.on('offer', (message, owner) => this.remember(this.sessions.deliver(message), owner));
    mailbox.on('ask', (message, requester) => void this.serve(message, requester));
    mailbox.on('answer', ({ id, answer }) => this.settle(id, answer));
    mailbox.on('news', ({ jid, news }) => parts.jobs.driver(jid)?.take(toRecord(news)));
    mailbox.on('update', ({ jid, update }) => {
      for (const { listener } of this.followers.get(jid) ?? []) listener(toRecord(update));
    });
    membership.on('gone', (lease) => this.cutOff((owner) => owner === lease));
    membership.on('expelled', () => this.cutOff(() => true));
  }

  lease(): string {
    return this.membership.lease;
  }

  ask(jid: string, question: Asked, timeoutMs?: number): Promise<Value | undefined> {
    if (question.type === 'claimed') return this.claim(jid, question);
    if (question.type === 'returned') return this.handIn(jid, question);
    if (timeoutMs === undefined) return this.route(jid, question, SEARCH_MS);
    const message = `The master that drives job ${jid} does not answer`;
    return withTimeout(this.route(jid, question, timeoutMs), timeoutMs, message);
  }

  tell(jid: string, news: JobNews): void {
    const owner = this.known.get(jid);
    if (typeof owner === 'string') this.mailbox.postIfAble('news', { jid, news: toMapping(news) }, owner);
  }

  async follow(jid: string, listener: (update: JobUpdate) => void): Promise<Feed | undefined> {
    const follower: Follower = { listener, lose() {} };
    const lost = new Promise<void>((resolve) => {
      follower.lose = resolve;
    });
    const all = (this.followers.get(jid) ?? new Set()).add(follower);
    this.followers.set(jid, all);
    const stop = (): void => {
      if (all.delete(follower) && all.size === 0) this.followers.delete(jid);
    };
    try {
      follower.owner = (await this.ask(jid, { type: 'watch' })) as string | undefined;
    } finally {
      if (follower.owner === undefined || follower.owner === this.lease()) stop();
    }
    if (follower.owner === undefined) return undefined;
    if (follower.owner === this.lease()) return this.parts.jobs.follow(jid, listener);
    if (!this.membership.has(follower.owner)) follower.lose();
    return { lost, stop };
  }

  /** A claim that was held up beyond its session says nothing of the minion now, and must change nothing. */
  private async claim(jid: string, question: Question & { type: 'claimed' }): Promise<Value | undefined> {
    const entry = this.sessions.ownSessionOf(question.minion);
    if (!entry) return false;
    entry.held?.add(jid);
    const isGranted = await this.route(jid, question, SEARCH_MS, entry.rank);
    if (isGranted) return true;
    entry.held?.delete(jid);
    if (isGranted === false) return false;
    // The job has ended, and the caller will take the claim for proof that the minion never ran it.
    if (!(await this.mailbox.catchUp())) throw new UserError('The master cannot reach its store');
    return entry === this.sessions.ownSessionOf(question.minion) ? undefined : false;
  }

  private async handIn(jid: string, question: Question & { type: 'returned' }): Promise<Value | undefined> {
    const answer = await this.route(jid, question, SEARCH_MS);
    this.sessions.ownSessionOf(question.minion)?.held?.delete(jid);
    return answer;
  }

  private async route(jid: string, question: Asked, timeoutMs: number, rank?: number): Promise<Value | undefined> {
    const giveUpAt = performance.now() + timeoutMs;
    for (;;) {
      let answer: Value | undefined;
      if (this.parts.jobs.driver(jid)) answer = await this.answer(jid, question, rank);
      if (answer !== undefined) return answer;
      const owner = await this.ownerOf(jid);
      if (owner === undefined) return undefined;
      if (owner !== null && this.membership.isJoined && !this.membership.isOwn(owner) && this.membership.has(owner))
        answer = await this.askOther(owner, { jid, question: toMapping(question), rank });
      if (answer !== undefined) return answer;
      if (this.known.get(jid) === owner) this.known.delete(jid);
      if ((await this.ownerOf(jid)) === undefined) return undefined;
      if (performance.now() > giveUpAt) throw new UserError(`No master drives job ${jid} at the moment`);
      await pause();
    }
  }

  private ownerOf(jid: string): string | Promise<string | null | undefined> {
    const known = this.known.get(jid);
    if (known) return known;
    const finding = this.parts.records
      .ownerOf(jid)
      .catch(() => null)
      .then((owner) => {
        if (owner) this.remember(jid, owner);
        else this.known.delete(jid);
        return owner;
      });
    this.known.set(jid, finding);
    return finding;
  }

  private remember(jid: string, owner: string): void {
    if (this.known.size >= MAX_KNOWN_OWNERS) this.known.clear();
    this.known.set(jid, owner);
  }

  private askOther(owner: string, message: Omit<Messages['ask'], 'id'>): Promise<Value | undefined> {
    const id = ++this.asked;
    this.mailbox.post('ask', { id, ...message }, owner);
    return new Promise((resolve) => this.waiting.set(id, { owner, resolve }));
  }

  private settle(id: number, answer?: Value): void {
    this.waiting.get(id)?.resolve(answer);
    this.waiting.delete(id);
  }

  private async serve({ id, jid, question, rank }: Messages['ask'], requester: string): Promise<void> {
    this.mailbox.post('answer', { id, answer: await this.answer(jid, toRecord(question), rank, requester) }, requester);
  }

  private async answer(jid: string, question: Asked, rank = 0, requester?: string): Promise<Value | undefined> {
    const { jobs } = this.parts;
    const driver = jobs.liveDriver(jid);
    if (!driver) return void (await jobs.driver(jid)?.stored());
    // The minion has since asked on a later session, or has lost the job. Either way nobody waits for this answer.
    if (question.type === 'claimed' && !this.sessions.isLatest(question.minion, rank)) return false;
    if (question.type !== 'watch') return answerOf(driver, question);
    const requesters = this.watchedBy.get(driver) ?? new Set();
    if (requester && !requesters.has(requester)) {
      this.watchedBy.set(driver, requesters.add(requester));
      driver.watch((update) => this.mailbox.post('update', { jid, update: toMapping(update) }, requester));
    }
    return (await driver.confirmed()) ? driver.lease : undefined;
  }

  private cutOff(isGone: (owner: string) => boolean): void {
    for (const [id, { owner }] of this.waiting) if (isGone(owner)) this.settle(id);
    for (const all of this.followers.values()) for (const { owner, lose } of all) if (owner && isGone(owner)) lose();
  }
}
