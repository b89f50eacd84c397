// A master renews its lease every second, for 9 seconds of the database's clock, so the hosts' clocks play no part.
// Every transaction that writes a job first locks that lease against deletion, and is dropped if it is gone. A minion
// starts a job only after its claim is committed, so this one check keeps a master that was frozen from doing harm.
//
// Other masters pass claims and returns to a job's owner, and answer only when it has. A change to a key or to grains
// is committed with a message to the other masters, which read theirs before they resolve a target. That keeps grains
// fresh without any waiting. Only the master with a minion's latest session may call its job lost.

import type { JobOffer, Session } from '@saltern/bus';
import type { JobUpdate, SnapshotPin } from '@saltern/client';
import type { NoticeListener } from '@saltern/store';
import type { Value } from '@saltern/values';
import type { Feed, JobNews, Question } from '../jobs/questions.ts';

// All that the rest of the master knows of other masters. `alone.ts` and `join.ts` implement it, and `open.ts` chooses.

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
  tellOfChange(what: 'keys' | 'data' | 'mine', minion: string): void;
  /** For rows that this master may no longer have right. */
  readAgain(minion: string): void;
  /** After a failed write of what the others can learn only from the store: true once it is to be tried again. */
  shouldWriteAgain(): Promise<boolean>;
  /** It has not heard the others for so long that it may not know of a deleted key, and so must serve no minion. */
  isOutOfDate(): boolean;
  /** Wakes the masters that listen, this one too. A notice may be lost. */
  notify(channel: string, payload: string): Promise<void>;
  listen(channel: string, listener: NoticeListener): Promise<void>;
  readonly sessions: ClusterSessions;
  readonly owners: Owners;
  readonly snapshots: SnapshotSharing;
}

/** A file that is too large for a snapshot to hold a copy of, as it lies in this master's roots now. */
interface LargeFile {
  readonly digest?: string;
  /** It is the very file that the snapshot saw. */
  readonly hasStamp: boolean;
  /** It has not changed since the snapshot was taken. */
  readonly isOlder: boolean;
}

/** How a job gets the same files from every master. */
export interface SnapshotSharing {
  /** It must be called before a job with this snapshot is stored. */
  share(pin: SnapshotPin, manifest: () => Buffer | undefined): void;
  onShared(listener: (id: string) => void): Promise<void>;
  /** The digest that the file must have for a job, if any master has it as it was. `read` gives the stored one. */
  agreeOnDigest(key: string, file: LargeFile, read: () => Promise<string | undefined>): Promise<string | undefined>;
}

/** Which master has each minion's daemon. */
export interface ClusterSessions {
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
  /** The store has this job as started, and the minion has signed in without it. */
  reportMissing(minion: string, jid: string): void;
  /** The minion may have signed in without this job while nobody drove it. Its master looks, and reports it if so. */
  doubt(minion: string, jid: string): void;
}

/** Which master drives each job. */
export interface Owners {
  /** What this master writes its jobs under. One that is alone needs none. */
  lease(): string | undefined;
  /** The answer of the job's owner, whoever that is or comes to be; undefined if the job has ended. */
  ask(jid: string, question: Question, timeoutMs?: number): Promise<Value | undefined>;
  tell(jid: string, news: JobNews): void;
  follow(jid: string, listener: (update: JobUpdate) => void): Promise<Feed | undefined>;
}
