import { writeSync } from 'node:fs';
import { errorCode } from '@saltern/values';

const PAUSE_MS = 2;

/**
 * Returns once every byte is written, so that no exit cuts output short, and gives false when the reader has gone.
 * `process.stdout` would queue instead, and takes several milliseconds to set up.
 */
export function writeAll(descriptor: number, text: string): boolean {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      const code = errorCode(error);
      if (code === 'EPIPE' || code === 'ECONNRESET') return false;
      if (code !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE_MS);
    }
  }
  return true;
}
