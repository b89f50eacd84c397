import type { Mapping, Value } from '@saltern/values';

/**
 * What masters say to each other, by kind. A sender's messages arrive once and in order; those of different senders in
 * any. `rank` orders the sessions of one minion across all masters. A kind that a master does not know is passed over.
 */
export interface Messages {
  /** The sender has joined, and needs to hear what only the others' memory holds. */
  hello: Record<never, never>;
  keys: { minion: string };
  data: { minion: string };
  mine: { minion: string };

  coming: { minion: string; rank: number };
  ready: { minion: string; rank: number; held: string[] };
  left: { minion: string; rank: number; readonly isAwaited?: boolean };
  /** With the rank of the session that each minion is to get it on. */
  offer: { offer: Mapping; minions: Map<string, number> };
  probe: { minion: string };
  probed: { minion: string; isAlive: boolean };
  doubt: { minion: string; jid: string };
  holds: { minion: string; jid: string };

  ask: { id: number; jid: string; question: Mapping; rank?: number };
  /** Without an answer when the sender does not drive the job. */
  answer: { id: number; answer?: Value };
  news: { jid: string; news: Mapping };
  update: { jid: string; update: Mapping };

  listening: { isListening: boolean };
  event: { tag: string; data: Value };
}

export type Kind = keyof Messages;

/** These hold whatever has become of their sender. The rest end with its lease. */
export const LASTING: readonly Kind[] = ['keys', 'data', 'mine', 'event'];

/** A flat record travels as a mapping. */
export const toMapping = (record: object): Mapping =>
  new Map(Object.entries(record).filter(([, value]) => value !== undefined));

export const toRecord = <T>(fields: Mapping): T => Object.fromEntries(fields) as T;
