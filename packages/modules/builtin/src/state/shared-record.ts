import { dirname } from 'node:path';
import { pack, unpack } from '@saltern/codecs';
import { makePrivateFolder, readIfPresent, withLock, writeAtomically } from '@saltern/disk';
import { isMapping, type Mapping } from '@saltern/values';

/** A small mapping in a private file, through which one job leaves word for another. */
export function readRecord(path: string): Mapping {
  const bytes = readIfPresent(path);
  const value = bytes && unpack(bytes);
  return isMapping(value) ? value : new Map();
}

export function changeRecord<T>(path: string, change: (record: Mapping) => T): Promise<T> {
  makePrivateFolder(dirname(path));
  return withLock(`${path}.lock`, () => {
    const record = readRecord(path);
    const outcome = change(record);
    writeAtomically(path, pack(record), { durable: false });
    return outcome;
  });
}
