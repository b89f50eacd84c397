import { fields } from '@saltern/bus';
import { isValidMinionId } from '@saltern/config';
import { parseSaltKey } from '@saltern/keys';
import { type Loose, type LooseRecord, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import type { AdmittedMinions } from './admitted-minions.ts';
import { binary, nonce } from './fields.ts';
import { Pace } from './pace.ts';
import type { GatewayParts } from './parts.ts';
import type { SaltMinion } from './salt-minion.ts';
import { encode } from './wire/msgpack.ts';
import { encryptFor } from './wire/rsa.ts';

const SIGN_INS_A_SECOND = 50;
/** A minion has given up by then. */
const LONGEST_WAIT_MS = 5000;
/** What fits into one block of the smallest key. */
const LONGEST_TOKEN_BYTES = 200;

const request = fields({
  cmd: z.literal('_auth'),
  id: z.string().refine(isValidMinionId),
  pub: z.string().max(4096),
  nonce,
  token: binary.optional(),
  enc_algo: z.literal('OAEP-SHA1').optional(),
  sig_algo: z.literal('PKCS1v15-SHA1').optional(),
});

/**
 * Answers `_auth`, the one message that may come in clear. Its sender proves nothing, so it changes nothing of a minion
 * that is in already, and what it gets is of use only with the minion's private key.
 */
export function signIns(
  { pair, config }: GatewayParts,
  admitted: AdmittedMinions,
  onSignIn: (minion: SaltMinion, address: string) => void,
): (load: Value, address: string) => Promise<Loose> {
  const pace = new Pace(SIGN_INS_A_SECOND, LONGEST_WAIT_MS);

  function welcome({ publicKey, key }: SaltMinion, token: Buffer | undefined): LooseRecord {
    const aes = encryptFor(publicKey, key.text);
    // A minion checks its master by getting back a secret that it encrypted for the key that it knows.
    const secret = token && pair.decrypt(token);
    return {
      enc: 'pub',
      pub_key: pair.publicKey,
      publish_port: config.settings.publish_port,
      token: secret && secret.length <= LONGEST_TOKEN_BYTES ? encryptFor(publicKey, secret) : undefined,
      aes,
      // Later releases of Salt make their requests under a second key.
      session: aes,
      sig: pair.vouchFor(key.text),
    };
  }

  return async (load, address) => {
    const { id, pub, token, nonce } = request.parse(load);
    if (!(await pace.turn(address)))
      throw new UserError(`more than ${SIGN_INS_A_SECOND} sign-ins a second come from there`);
    const publicKey = parseSaltKey(pub);
    if (!publicKey) throw new UserError(`the key of '${id}' is not RSA of 2048 to 8192 bits`);
    const outcome = await admitted.admit(id, publicKey);
    if (typeof outcome !== 'string') {
      admitted.noteAddress(outcome, address, 'claimed');
      outcome.workBeganAt = performance.now();
      onSignIn(outcome, address);
    }
    const answer = typeof outcome === 'string' ? { ret: outcome === 'wait' } : welcome(outcome, token);
    const signed = encode({ ...answer, nonce });
    return { enc: 'clear', load: signed, sig: await pair.sign(signed) };
  };
}
