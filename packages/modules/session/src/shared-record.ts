import { pack, unpack } from '@saltern/codecs';
import { withLock } from '@saltern/disk';
import type { FileReader, FileWriter } from '@saltern/host';
import { isMapping, type Mapping } from '@saltern/values';

/** A small mapping in a private file, through which one job leaves word for another. */
export function readRecord(files: FileReader, path: string): Mapping {
  const bytes = files.read(path);
  const value = bytes && unpack(bytes);
  return isMapping(value) ? value : new Map();
}

/** The lock makes the folder, where it is missing. */
export function changeRecord<T>(files: FileWriter, path: string, change: (record: Mapping) => T): Promise<T> {
  return withLock(`${path}.lock`, () => {
    const record = readRecord(files, path);
    const outcome = change(record);
    files.replace(path, pack(record), { mode: 0o600 });
    return outcome;
  });
}
