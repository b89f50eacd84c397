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

const numberOf = (bytes: Buffer): bigint => BigInt(`0x${bytes.toString('hex')}`);

/** The RSA key by which Salt minions know their master, and what they expect it to do with that. */
export class MasterPair {
  readonly publicKey: string;
  private readonly modulus: Buffer;

  constructor(private readonly key: KeyObject) {
    this.publicKey = saltPublicHalf(key);
    this.modulus = Buffer.from(key.export({ format: 'jwk' }).n as string, 'base64url');
  }

  /** Beside the event loop, since every publication needs one. */
  sign(message: Buffer): Promise<Buffer> {
    return promisify(sign)('sha1', message, this.key);
  }

  /**
   * A signature of an AES key by ANSI X9.31: a fixed padding, and the smaller of the two numbers that would verify.
   * Node offers that padding, but OpenSSL 3 refuses it for anything other than a bare digest.
   */
  vouchFor(aesKey: string): Buffer {
    const { modulus } = this;
    const end = Buffer.from(`\xba${createHash('sha256').update(aesKey).digest('hex')}\xcc`, 'latin1');
    const padded = Buffer.concat([Buffer.of(0x6b), Buffer.alloc(modulus.length - end.length - 1, 0xbb), end]);
    const signature = numberOf(privateEncrypt({ key: this.key, padding: constants.RSA_NO_PADDING }, padded));
    const whole = numberOf(modulus);
    const smaller = 2n * signature < whole ? signature : whole - signature;
    return Buffer.from(smaller.toString(16).padStart(2 * modulus.length, '0'), 'hex');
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
