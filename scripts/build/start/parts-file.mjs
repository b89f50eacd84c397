import { openSync, readSync } from 'node:fs';

const BUFFER_BYTES = 512 * 1024;

/** Memory that is touched for the first time costs a millisecond a megabyte, so reads share a buffer, until a daemon idles. */
let shared;

function bufferFor(length) {
  const kept = shared?.deref();
  if (kept?.length >= length) return kept;
  const buffer = Buffer.allocUnsafeSlow(Math.max(length, BUFFER_BYTES));
  shared = new WeakRef(buffer);
  return buffer;
}

/**
 * Gives a reader of parts of a file, whose bytes are good until the next read of any. The file stays open, so a process
 * can go on reading it after an upgrade has removed it.
 */
export function openParts(path) {
  const descriptor = openSync(path);
  return (offset, length) => {
    const buffer = bufferFor(length);
    if (readSync(descriptor, buffer, 0, length, offset) !== length) throw new Error(`${path} is cut short`);
    return buffer.subarray(0, length);
  };
}
