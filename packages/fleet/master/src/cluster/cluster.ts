import { randomUUID } from 'node:crypto';
import type { JobOffer, Session } from '@saltern/bus';
import type { JobUpdate } from '@saltern/client';
import type { ClusterRecords } from '@saltern/store';
import type { Value } from '@saltern/values';
import type { Feed, JobNews, Question } from '../jobs/questions.ts';

// All that the rest of the master knows of a cluster. The other files of this folder are loaded only for one.

export interface Cluster {
  /** New for each start of a master's process. */
  readonly self: string;
  isAlive(self: string): boolean;
  /** The names of the running masters. */
  masters(): string[];
  /** True on exactly one master for each rising slot of a name. */
  once(name: string, slot: number): Promise<boolean>;
  /** Takes in all that other masters have stored until now. False, within seconds, when the store is away. */
  catchUp(): Promise<boolean>;
  /** Has the others read a minion's rows again. Called beside a write, it is committed with that. */
  readonly tellOfChange?: (what: 'keys' | 'data', minion: string) => void;
  /** For rows that this master may no longer have right. */
  readonly readAgain?: (minion: string) => void;
  /** It has not heard the others for so long that it may not know of a deleted key, and so must serve no minion. */
  readonly isOutOfDate?: () => boolean;
  readonly seats?: Seats;
  readonly owners?: Owners;
}

/** Which master has each minion's daemon. */
export interface Seats {
  /** Gives a daemon's session its rank among all of that minion. It must not be welcomed before. */
  register(session: Session): Promise<void>;
  /** The daemon is ready, and holds these jobs. False, and its session is ended, if it has a later one. */
  take(session: Session, held: ReadonlySet<string>): boolean;
  leave(session: Session): void;
  /** It has ended, or its daemon has been ready on a later one. */
  isOutdated(session: Session): boolean;
  /** The minions whose daemons are ready on other masters. */
  readonly elsewhere: ReadonlyMap<string, unknown>;
  /** Whether its daemon on another master is still there. */
  answersElsewhere(minion: string): Promise<boolean>;
  /** It is signing in on another master, or waits there for its key to be accepted. */
  isComing(minion: string): boolean;
  /** The others have not been heard lately, so a minion's silence means nothing. */
  isUnsure(): boolean;
  offer(minion: string, offer: JobOffer): void;
  /** The store has this job as started, and the minion may have lost it. Its master looks, and reports it if so. */
  doubt(minion: string, jid: string): void;
}

/** Which master drives each job. */
export interface Owners {
  /** What this master writes its jobs under. */
  lease(): string;
  /** The answer of the job's owner, whoever that is or comes to be; undefined if the job has ended. */
  ask(jid: string, question: Question, patienceMs?: number): Promise<Value | undefined>;
  tell(jid: string, news: JobNews): void;
  follow(jid: string, listener: (update: JobUpdate) => void): Promise<Feed | undefined>;
}

export function alone(records: ClusterRecords, name: string): Cluster {
  const self = randomUUID();
  return {
    self,
    isAlive: (other) => other === self,
    masters: () => [name],
    once: (what, slot) => records.once(what, slot),
    catchUp: async () => true,
  };
}
