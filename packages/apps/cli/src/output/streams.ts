import { fstatSync, statSync } from 'node:fs';
import { isatty } from 'node:tty';
import { writeAll } from '@saltern/config';

/** Writes to standard output. False means that nobody reads it any more. */
export const writeOut = (text: string): boolean => writeAll(1, text);

let lateOutput = Promise.resolve();

/** For text that takes time to make. Each waits for the one before it. */
export function writeLater(write: () => Promise<void>): void {
  lateOutput = lateOutput.then(write);
  // `allWritten` tells of it.
  lateOutput.catch(() => {});
}

export const allWritten = (): Promise<void> => lateOutput;

/** Writes to standard error, with control characters disarmed: a message may quote what a minion sent. */
export const writeError = (text: string): boolean => writeAll(2, disarm(text));

/** Loading `node:tty` takes milliseconds, which a pipe, a file and /dev/null are spared. */
export function isTerminal(descriptor: number): boolean {
  const status = fstatSync(descriptor);
  return status.isCharacterDevice() && status.rdev !== statSync('/dev/null').rdev && isatty(descriptor);
}

/** Text that cannot drive a terminal: each control character but line feed and tab becomes `?`. */
export function disarm(text: string, keepColours = false): string {
  const unixLines = text.replaceAll('\r\n', '\n');
  if (!keepColours) return unixLines.replace(/[^\P{Cc}\n\t]/gu, '?');
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with one
  return unixLines.replace(/\u001b\[[\d;]*m|[^\P{Cc}\n\t]/gu, (found) => (found.length > 1 ? found : '?'));
}
