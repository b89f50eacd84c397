import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Logger } from '@saltern/config';
import type { ClusterRecords, Member } from '@saltern/store';

const LEASE_MS = 9000;
/** A longer gap between two renewals, and the fault may have been the database's, which cost the others theirs too. */
const STEADY_GAP_MS = 4000;
/** How long the others then get to renew. */
const STEADY_FOR_MS = 3000;

interface Changes {
  /** Another master has left, or lost its lease. */
  gone: [lease: string];
  /** This master has lost its lease, and has a new one that is not in the store yet. */
  expelled: [];
  joined: [];
  /** The database has renewed the lease after a gap. */
  back: [];
}

/** This master's lease, and which others have one. */
export class Membership extends EventEmitter<Changes> {
  readonly self = randomUUID();
  lease = `${this.self}/1`;
  isJoined = false;
  private joins = 1;
  private members = new Map<string, Member>();
  private renewedAt = performance.now();
  private steadySince = this.renewedAt;

  constructor(
    private readonly records: ClusterRecords,
    private readonly name: string,
    private readonly log: Logger,
  ) {
    super();
  }

  has(lease: string): boolean {
    return this.members.has(lease);
  }

  isOwn(lease: string): boolean {
    return lease.startsWith(this.self);
  }

  isAlive(self: string): boolean {
    return self === this.self || [...this.members.keys()].some((lease) => lease.startsWith(`${self}/`));
  }

  names(): string[] {
    return [...this.members.values()].map(({ name }) => name);
  }

  /** How long it is since the database last renewed the lease. */
  awayMs(): number {
    return performance.now() - this.renewedAt;
  }

  /** The database has been in reach, and this process awake, for long enough to judge others by their silence. */
  isSteady(): boolean {
    return this.isJoined && this.awayMs() < STEADY_GAP_MS && this.renewedAt - this.steadySince >= STEADY_FOR_MS;
  }

  /** Two daemons cannot listen on one port, so a master of the same name is this one's dead forerunner. */
  async begin(): Promise<void> {
    for (const { lease, name } of await this.records.members())
      if (name === this.name) await this.records.expel(lease, false);
    await this.renew();
  }

  async renew(): Promise<void> {
    const { lease, isJoined } = this;
    // A join may have lost only its answer, so this is tried first.
    if (!(await this.records.renew(lease, LEASE_MS))) {
      if (isJoined) return this.lose(lease);
      await this.records.join(lease, this.name, LEASE_MS);
    }
    const wasAway = this.awayMs() >= STEADY_GAP_MS;
    this.renewedAt = performance.now();
    if (wasAway) {
      this.steadySince = this.renewedAt;
      this.emit('back');
    }
    if (isJoined) return;
    this.isJoined = true;
    this.emit('joined');
  }

  /** Reads who has a lease now. Only one such read may be under way. */
  async look(): Promise<void> {
    const { lease, isJoined, members: before } = this;
    this.members = new Map((await this.records.members()).map((member) => [member.lease, member]));
    if (isJoined && !this.has(lease)) this.lose(lease);
    for (const [other, { name }] of before) {
      if (this.has(other) || this.isOwn(other)) continue;
      this.log.warn(`The master ${name} has left the cluster`);
      this.emit('gone', other);
    }
  }

  /** True if there were any. */
  async expelOverdue(): Promise<boolean> {
    const overdue = [...this.members.values()].filter(({ lease, isOverdue }) => isOverdue && lease !== this.lease);
    if (overdue.length === 0 || !this.isSteady()) return false;
    for (const { lease } of overdue) await this.records.expel(lease, true);
    return true;
  }

  private lose(lease: string): void {
    if (lease !== this.lease) return;
    this.log.warn('This master was away for too long, and others have taken over its jobs. It joins again.');
    this.lease = `${this.self}/${++this.joins}`;
    this.isJoined = false;
    this.emit('expelled');
  }
}
