import { fields } from '@saltern/bus';
import { isValidMinionId } from '@saltern/config';
import { parseSaltKey } from '@saltern/keys';
import { type Loose, type LooseRecord, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import type { AdmittedMinions } from './admitted-minions.ts';
import { algorithms, binary, nonce } from './fields.ts';
import { Pace } from './pace.ts';
import type { GatewayParts } from './parts.ts';
import { checkVersion } from './protocol.ts';
import type { SaltMinion } from './salt-minion.ts';
import { encode } from './wire/msgpack.ts';
import { type Encryption, encryptFor, type Signing, signWith } from './wire/rsa.ts';

const SIGN_INS_A_SECOND = 50;
/** A minion has given up by then. */
const LONGEST_WAIT_MS = 5000;
/** What fits into one block of the smallest key, with SHA-224. */
const LONGEST_TOKEN_BYTES = 198;

const request = fields({
  cmd: z.literal('_auth'),
  id: z.string().refine(isValidMinionId),
  pub: z.string().max(4096),
  enc_algo: z.string().max(100).optional(),
  sig_algo: z.string().max(100).optional(),
});
const challenge = fields({ nonce, token: binary.optional() });

/**
 * Answers `_auth`, the one message that may come in clear. Its sender proves nothing, so it changes nothing of a minion
 * that is in already, and what it gets is of use only with the minion's private key.
 */
export function signIns(
  { pair, signingKey, config, faultLog }: GatewayParts,
  admitted: AdmittedMinions,
  onSignIn: (minion: SaltMinion, address: string) => void,
): (load: Value, version: number, address: string) => Promise<Loose> {
  const pace = new Pace(SIGN_INS_A_SECOND, LONGEST_WAIT_MS);

  function welcome(minion: SaltMinion, token: Buffer | undefined, algorithm: Encryption): LooseRecord {
    const forMinion = (plain: string | Buffer): Buffer => encryptFor(minion.publicKey, plain, algorithm);
    // A minion checks its master by getting back a secret that it encrypted for the key that it knows.
    const secret = token && pair.decrypt(token, algorithm);
    minion.areKeysOut = true;
    return {
      enc: 'pub',
      pub_key: pair.publicKey,
      publish_port: config.settings.publish_port,
      token: secret && secret.length <= LONGEST_TOKEN_BYTES ? forMinion(secret) : undefined,
      aes: forMinion(minion.key.text),
      session: forMinion(minion.sessionKey.text),
      sig: pair.vouchFor(minion.key.text),
    };
  }

  /** For `verify_master_pubkey_sign`. */
  const signatureOfKey = async (algorithm: Signing): Promise<string | undefined> =>
    signingKey && (await signWith(signingKey, Buffer.from(pair.publicKey), algorithm)).toString('base64');

  return async (load, version, address) => {
    const { id, pub, ...asked } = request.parse(load);
    checkVersion(version, id, admitted.named(id), config.settings);
    const { nonce, token } = challenge.parse(load);
    const encryption = algorithms.enc_algo.safeParse(asked.enc_algo).data;
    const signing = algorithms.sig_algo.safeParse(asked.sig_algo).data;
    if (!encryption || !signing) {
      const name = encryption ? asked.sig_algo : asked.enc_algo;
      faultLog.dropped(address, new UserError(`'${id}' asks for ${name}, which the gateway does not have`));
      return { enc: 'clear', load: { ret: encryption ? 'bad sig algo' : 'bad enc algo' } };
    }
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
    const answer =
      typeof outcome === 'string'
        ? { ret: outcome === 'wait' }
        : { ...welcome(outcome, token, encryption), pub_sig: await signatureOfKey(signing) };
    const signed = encode({ ...answer, nonce });
    return { enc: 'clear', load: signed, sig: await pair.sign(signed, signing) };
  };
}
