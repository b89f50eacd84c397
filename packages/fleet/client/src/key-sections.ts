import type { KeyStatus } from './protocol.ts';

/** The names under which Salt lists keys. */
export const KEY_SECTIONS: Readonly<Record<KeyStatus, string>> = {
  accepted: 'minions',
  pending: 'minions_pre',
  rejected: 'minions_rejected',
  denied: 'minions_denied',
};

export const KEY_STATUSES = Object.keys(KEY_SECTIONS) as KeyStatus[];
