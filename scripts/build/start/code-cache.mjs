// A cache is the length of its index, the index as JSON, and V8's compiled code for each chunk.
import { accessSync, chmodSync, constants, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { openParts } from './parts-file.mjs';

const HEAD_BYTES = 4;

/** V8 would take the cache of any other code of the same length, so its name has the hash. */
export const cachePath = (folder, kind, hash) => `${folder}/${kind}-${hash}-${process.version}-${process.arch}.cache`;

/** `undefined` where there is no cache. The bytes that `codeOf` gives are good until the next chunk is read. */
export function openCache(path) {
  try {
    const read = openParts(path);
    const indexBytes = read(0, HEAD_BYTES).readUInt32LE();
    const { total, places } = JSON.parse(read(HEAD_BYTES, indexBytes).toString('latin1'));
    const start = HEAD_BYTES + indexBytes;
    // Throws for a copy that was cut short.
    read(start + total - 1, 1);
    return { places, codeOf: (id) => places[id] && read(start + places[id][0], places[id][1]) };
  } catch {
    return undefined;
  }
}

function bytesOf(compiled) {
  const index = { total: 0, places: {} };
  for (const [id, { length }] of compiled) {
    index.places[id] = [index.total, length];
    index.total += length;
  }
  const text = Buffer.from(JSON.stringify(index));
  const head = Buffer.alloc(HEAD_BYTES);
  head.writeUInt32LE(text.length);
  return Buffer.concat([head, text, ...compiled.values()]);
}

/** A cache is code, so only the installation's owner makes one. It fits only the V8 flags that made it. */
export function mayMakeCache(folder) {
  if (process.execArgv.length > 0 || process.env.NODE_OPTIONS) return false;
  try {
    accessSync(folder, constants.W_OK);
    return statSync(folder).uid === process.geteuid();
  } catch {
    return false;
  }
}

/** Adds to what the cache holds. V8 does not check the content, so half of one must never be seen, even after a power cut. */
export function saveCache(path, scripts) {
  const temporary = `${path}.${process.pid}`;
  try {
    const earlier = openCache(path);
    const compiled = new Map(Object.keys(earlier?.places ?? {}).map((id) => [id, Buffer.from(earlier.codeOf(id))]));
    for (const [id, script] of scripts) compiled.set(id, script.createCachedData());
    writeFileSync(temporary, bytesOf(compiled), { flag: 'wx', mode: 0o644, flush: true });
    // Whatever this process's mask, other users run the commands too.
    chmodSync(temporary, 0o644);
    renameSync(temporary, path);
  } catch {
    // Without its cache a command is slower and no less right.
    rmSync(temporary, { force: true });
  }
}
