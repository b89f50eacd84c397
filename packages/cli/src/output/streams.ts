import { fstatSync, statSync, writeSync } from 'node:fs';
import { isatty } from 'node:tty';
import { errorCode } from '@saltern/data';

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

/** Writes to standard output. False means that nobody reads it any more. */
export const writeOut = (text: string): boolean => writeAll(1, text);

/** Writes to standard error, with control characters disarmed: a message may quote what a minion sent. */
export const writeError = (text: string): boolean => writeAll(2, disarm(text));

/** Loading `node:tty` takes milliseconds, which a pipe, a file and /dev/null are spared. */
export function isTerminal(descriptor: number): boolean {
  const status = fstatSync(descriptor);
  return status.isCharacterDevice() && status.rdev !== statSync('/dev/null').rdev && isatty(descriptor);
}

const CONTROL = /[^\P{Cc}\n\t]/gu;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with one
const COLOUR_OR_CONTROL = /\u001b\[[\d;]*m|[^\P{Cc}\n\t]/gu;

/** Text that cannot drive a terminal: each control character but line feed and tab becomes `?`. */
export function disarm(text: string, keepColours = false): string {
  const unixLines = text.replaceAll('\r\n', '\n');
  if (!keepColours) return unixLines.replace(CONTROL, '?');
  return unixLines.replace(COLOUR_OR_CONTROL, (found) => (found.length > 1 ? found : '?'));
}
