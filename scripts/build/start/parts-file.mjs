import { openSync, readSync } from 'node:fs';

/** Memory that is touched for the first time costs about a millisecond a megabyte, so all reads share one buffer. */
let buffer = Buffer.allocUnsafeSlow(512 * 1024);

/**
 * Gives a reader of parts of a file, whose bytes are good until the next read of any. The file stays open, so a process
 * can go on reading it after an upgrade has removed it.
 */
export function openParts(path) {
  const descriptor = openSync(path);
  return (offset, length) => {
    if (length > buffer.length) buffer = Buffer.allocUnsafeSlow(length);
    if (readSync(descriptor, buffer, 0, length, offset) !== length) throw new Error(`${path} is cut short`);
    return buffer.subarray(0, length);
  };
}
