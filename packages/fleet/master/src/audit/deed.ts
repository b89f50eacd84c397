import type { AuditActor, AuditRecord } from '@saltern/overview';
import type { AuditRow } from '@saltern/store';

export type Actor = AuditActor;

/** What is to be recorded. `minions` are all of them, and `list` is those packed, where they are many. */
export type Deed = Omit<AuditRecord, 'id' | 'time' | 'minion_count'> & { readonly list?: AuditRow };

/** A deed whose outcome is not known yet. */
export type Attempt = Omit<Deed, 'outcome'>;

/** As it is stored: `minions` are the first few, and `list` is the id of them all. */
export type Entry = Omit<AuditRecord, 'id'> & { readonly list?: string };

export const THE_MASTER: Actor = { via: 'master' };

export const peerActor = (minion: string): Actor => ({ user: `peer:${minion}`, via: 'minion' });

/** Of a `Requester`. */
export function actorOf({ user, peer, actor }: { user: string; peer?: string; actor?: Actor }): Actor {
  return actor ?? (peer === undefined ? { ...THE_MASTER, user } : peerActor(peer));
}

export const clipped = (text: string, longest: number): string =>
  text.length > longest ? `${text.slice(0, longest)}<cut>` : text;

/** How the ids of a moment's records begin. */
export const stampOf = (ms: number): string => new Date(ms).toISOString().replace(/\D/g, '');

export const dayOf = (ms: number): string => stampOf(ms).slice(0, 8);
