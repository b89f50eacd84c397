import {
  constants,
  createHash,
  type KeyObject,
  privateDecrypt,
  privateEncrypt,
  publicEncrypt,
  sign,
} from 'node:crypto';
import { promisify } from 'node:util';
import { saltPublicHalf } from '@saltern/keys';

/** OAEP with SHA-1, which is Node's default too. */
export const encryptFor = (publicKey: string, plain: string | Buffer): Buffer =>
  publicEncrypt(publicKey, Buffer.from(plain));

/** The RSA key by which Salt minions know their master, and what they expect it to do with that. */
export class MasterPair {
  readonly publicKey: string;

  constructor(private readonly key: KeyObject) {
    this.publicKey = saltPublicHalf(key);
  }

  /** Beside the event loop, since every publication needs one. */
  sign(message: Buffer): Promise<Buffer> {
    return promisify(sign)('sha1', message, this.key);
  }

  /** A signature of an AES key, in the padding of ANSI X9.31. */
  vouchFor(aesKey: string): Buffer {
    const digest = Buffer.from(createHash('sha256').update(aesKey).digest('hex'));
    return privateEncrypt({ key: this.key, padding: constants.RSA_X931_PADDING }, digest);
  }

  /** Nothing for what was encrypted for another master. */
  decrypt(sealed: Uint8Array): Buffer | undefined {
    try {
      return privateDecrypt(this.key, sealed);
    } catch {
      return undefined;
    }
  }
}
