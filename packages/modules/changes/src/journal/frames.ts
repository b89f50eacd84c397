import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import type { Secrets } from '@saltern/engine';
import type { GrowingFile, OpenFile } from '@saltern/host';
import { UserError } from '@saltern/values';

// A run's file is a row of frames: four bytes of length, one of kind, and the body. The first body is the file's key,
// sealed to the minion. Each other is encrypted with it, and has its place in the row as its nonce.

const CIPHER = 'aes-256-gcm';
const HEAD_BYTES = 5;
const TAG_BYTES = 16;
export const KIND = { key: 1, record: 2, contents: 3 } as const;
type Kind = (typeof KIND)[keyof typeof KIND];

export class DamagedJournal extends UserError {}

function nonceOf(index: number, kind: number): Buffer {
  const nonce = Buffer.alloc(12);
  nonce.writeUInt8(kind, 0);
  nonce.writeUIntBE(index, 6, 6);
  return nonce;
}

function framed(kind: Kind, ...parts: Buffer[]): Buffer {
  const frame = Buffer.concat([Buffer.alloc(HEAD_BYTES), ...parts]);
  frame.writeUInt32BE(frame.length - HEAD_BYTES);
  frame.writeUInt8(kind, 4);
  return frame;
}

export interface FileKey {
  readonly bytes: Buffer;
  readonly sealed: string;
}

export async function newFileKey(secrets: Secrets): Promise<FileKey> {
  const bytes = randomBytes(32);
  return { bytes, sealed: await secrets.seal(bytes.toString('base64')) };
}

export class FrameWriter {
  /** How many frames there are. */
  count = 0;
  size = 0;

  constructor(private readonly key: FileKey) {}

  write(file: GrowingFile, kind: Kind, body: Uint8Array): void {
    if (this.count === 0) this.#append(file, framed(KIND.key, Buffer.from(this.key.sealed)));
    const cipher = createCipheriv(CIPHER, this.key.bytes, nonceOf(this.count, kind));
    this.#append(file, framed(kind, cipher.update(body), cipher.final(), cipher.getAuthTag()));
  }

  #append(file: GrowingFile, frame: Buffer): void {
    this.count++;
    this.size += frame.length;
    file.append(frame);
  }
}

export interface Frame {
  readonly index: number;
  readonly kind: number;
  readonly offset: number;
  readonly length: number;
}

/** The whole frames. A kill leaves part of one after them, and a power cut may leave zeros. */
export function framesOf(file: OpenFile): Frame[] {
  const frames: Frame[] = [];
  for (let at = 0; at + HEAD_BYTES <= file.size; ) {
    const head = file.readAt(at, HEAD_BYTES);
    const [length, offset] = [head.readUInt32BE(), at + HEAD_BYTES];
    if (length === 0 || offset + length > file.size) break;
    frames.push({ index: frames.length, kind: head.readUInt8(4), offset, length });
    at = offset + length;
  }
  return frames;
}

export async function keyIn(file: OpenFile, { offset, length }: Frame, secrets: Secrets): Promise<Buffer> {
  const opened = await secrets
    .open(file.readAt(offset, length).toString(), () => {})
    .catch((cause) => {
      throw cause instanceof UserError
        ? new DamagedJournal("it does not open with the minion's key", { cause })
        : cause;
    });
  return Buffer.from(opened, 'base64');
}

export function bodyOf(file: OpenFile, key: Buffer, { index, kind, offset, length }: Frame): Buffer {
  try {
    const bytes = file.readAt(offset, length);
    const decipher = createDecipheriv(CIPHER, key, nonceOf(index, kind), { authTagLength: TAG_BYTES });
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(0, -TAG_BYTES)), decipher.final()]);
  } catch (cause) {
    throw new DamagedJournal(`it does not decrypt at byte ${offset}`, { cause });
  }
}
