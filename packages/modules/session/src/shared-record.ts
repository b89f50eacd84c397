import { pack, unpack } from '@saltern/codecs';
import type { Storage } from '@saltern/host';
import { isMapping, type Mapping } from '@saltern/values';

/** A small mapping in a private file, through which one job leaves word for another. */
export function readRecord(storage: Storage, path: string): Mapping {
  const bytes = storage.read(path);
  const value = bytes && unpack(bytes);
  return isMapping(value) ? value : new Map();
}

export function changeRecord<T>(storage: Storage, path: string, change: (record: Mapping) => T): Promise<T> {
  return storage.withLock(`${path}.lock`, () => {
    const record = readRecord(storage, path);
    const outcome = change(record);
    storage.write(path, pack(record), { durable: false });
    return outcome;
  });
}
