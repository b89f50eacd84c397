import { createCipheriv, createDecipheriv, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { type Loose, UserError } from '@saltern/values';
import { encode } from './msgpack.ts';

const CIPHER_KEY_BYTES = 24;
const MAC_BYTES = 32;
const BLOCK_BYTES = 16;
/** What every plaintext begins with. */
const MARK = Buffer.from('pickle::');

/** With this much of a message, `fits` can tell its key. */
export const TELLING_BYTES = 2 * BLOCK_BYTES;

/** What Salt calls its AES key: AES-192-CBC, and HMAC-SHA256 over the result. */
export class AesKey {
  private readonly cipherKey: Buffer;
  private readonly macKey: Buffer;
  private blocks?: ReturnType<typeof createDecipheriv>;

  /** `text` is the form in which it is handed to a minion. */
  constructor(readonly text = randomBytes(CIPHER_KEY_BYTES + MAC_BYTES).toString('base64')) {
    const secret = Buffer.from(text, 'base64');
    [this.cipherKey, this.macKey] = [secret.subarray(0, CIPHER_KEY_BYTES), secret.subarray(CIPHER_KEY_BYTES)];
  }

  /** An answer begins with the nonce of its request. */
  seal(value: Loose, nonce = ''): Buffer {
    const iv = randomBytes(BLOCK_BYTES);
    const cipher = createCipheriv('aes-192-cbc', this.cipherKey, iv);
    const plain = [MARK, Buffer.from(nonce), encode(value)];
    const body = Buffer.concat([iv, ...plain.map((part) => cipher.update(part)), cipher.final()]);
    return Buffer.concat([body, this.macOf(body)]);
  }

  /** Whether a message begins as one under this key does. It costs one block however long that is, and proves nothing. */
  fits(sealed: Buffer): boolean {
    if (sealed.length < TELLING_BYTES) return false;
    this.blocks ??= createDecipheriv('aes-192-ecb', this.cipherKey, null).setAutoPadding(false);
    const block = this.blocks.update(sealed.subarray(BLOCK_BYTES, TELLING_BYTES));
    return MARK.every((byte, index) => byte === (block.readUInt8(index) ^ sealed.readUInt8(index)));
  }

  open(sealed: Buffer): Buffer {
    const body = sealed.subarray(0, -MAC_BYTES);
    if (body.length < TELLING_BYTES || !timingSafeEqual(this.macOf(body), sealed.subarray(-MAC_BYTES)))
      throw new UserError('it was changed on its way');
    const decipher = createDecipheriv('aes-192-cbc', this.cipherKey, body.subarray(0, BLOCK_BYTES));
    try {
      return Buffer.concat([decipher.update(body.subarray(BLOCK_BYTES)), decipher.final()]).subarray(MARK.length);
    } catch (cause) {
      throw new UserError('its padding is wrong', { cause });
    }
  }

  private macOf(body: Buffer): Buffer {
    return createHmac('sha256', this.macKey).update(body).digest();
  }
}
