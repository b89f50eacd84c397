import { pack } from '@saltern/codecs';
import { isValidMinionId } from '@saltern/config';
import { isPublicKey, KEY_BYTES, MOST_SERVED_KEYS } from '@saltern/keys';
import * as z from 'zod';
import { bytes, fields } from './messages.ts';

export interface VersionRange {
  readonly oldest: number;
  readonly newest: number;
}

/** The protocol versions that this release speaks. */
export const VERSIONS: VersionRange = { oldest: 2, newest: 2 };

export const ROUTING_ID_BYTES = 32;
export const MAX_HANDSHAKE_BYTES = 2048;

/** The one part of the protocol that no version may change, so that any two releases can tell which is behind. */
export const versionsOffered = fields({ oldest: z.int(), newest: z.int() });

export const hello = fields({
  oldest: z.int(),
  newest: z.int(),
  id: z.string().refine(isValidMinionId),
  publicKey: z.string().refine(isPublicKey),
  /** A daemon takes jobs; `salt-call` and a job's own process only ask. */
  role: z.enum(['daemon', 'call']),
  /** It may be told of the master's new key. */
  learnsKeys: z.boolean().optional(),
});

export type Hello = z.output<typeof hello>;

/** The word of a Salt master's key that this master's bus key is its successor. */
const endorsement = fields({ saltKey: z.string(), signature: bytes });

export type Endorsement = z.output<typeof endorsement>;

export const endorsementText = (masterKey: Uint8Array): Buffer => pack(['saltern master key', masterKey]);

export const masterPublicKey = bytes.refine(({ length }) => length === KEY_BYTES).transform((key) => Buffer.from(key));

/** The keys that a master answers to, the current one first. Masters that rotate at once can pass the limit. */
export const masterKeys = z.array(masterPublicKey).max(4 * MOST_SERVED_KEYS);

/** The proof, signed as well by the key that the minion had before. */
export const succession = fields({ publicKey: z.string().refine(isPublicKey), signature: bytes });

export const challenge = fields({
  version: z.int(),
  nonce: bytes,
  endorsement: endorsement.optional(),
  /** The id belongs to a Salt minion's key, so the proof is to be signed with that too. */
  wantsSaltProof: z.boolean().optional(),
  /** While it serves several, for a new minion whose `master_finger` names an old one. */
  masterKeys: masterKeys.optional(),
  takesSuccession: z.boolean().optional(),
});

export type Challenge = z.output<typeof challenge>;

export const refusal = fields({ reason: z.string(), message: z.string() });

export type Refusal = z.output<typeof refusal>;

/** What a minion signs. It holds for one connection to one master, and fixes the versions that were offered. */
export function proofText(said: Hello, asked: Challenge, masterKey: Uint8Array, routingId: Uint8Array): Buffer {
  const { oldest, newest, id, publicKey, role } = said;
  return pack([
    'saltern sign-in',
    oldest,
    newest,
    asked.version,
    masterKey,
    routingId,
    asked.nonce,
    id,
    publicKey,
    role,
  ]);
}

export function agreeOnVersion(minion: VersionRange, master: VersionRange): number | Refusal {
  const version = Math.min(minion.newest, master.newest);
  if (version >= Math.max(minion.oldest, master.oldest)) return version;
  const speaks = ({ oldest, newest }: VersionRange) => (oldest === newest ? `${newest}` : `${oldest} to ${newest}`);
  const behind = minion.newest < master.oldest ? 'minion' : 'master';
  return {
    reason: 'version',
    message: `The minion speaks protocol ${speaks(minion)} and the master ${speaks(master)}. Upgrade the ${behind}.`,
  };
}
