// A cache is a line of JSON with each chunk's id, offset and length, and then V8's compiled code for each.
import { accessSync, constants, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';

/** V8 copies compiled code that does not begin at a multiple of eight bytes. */
const aligned = (length) => Math.ceil(length / 8) * 8;

/** Compiled code by the id of its chunk. Empty where there is no cache. */
export function readCache(path) {
  try {
    const bytes = readFileSync(path);
    const start = bytes.indexOf('\n') + 1;
    const places = JSON.parse(bytes.toString('latin1', 0, start));
    return new Map(places.map(([id, at, length]) => [id, bytes.subarray(start + at, start + at + length)]));
  } catch {
    return new Map();
  }
}

function bytesOf(compiled) {
  const places = [];
  const parts = [];
  let offset = 0;
  for (const [id, code] of compiled) {
    places.push([id, offset, code.length]);
    parts.push(Buffer.concat([code], aligned(code.length)));
    offset += aligned(code.length);
  }
  const line = JSON.stringify(places);
  return Buffer.concat([Buffer.from(`${line.padEnd(aligned(line.length + 1) - 1)}\n`), ...parts]);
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
    const compiled = readCache(path);
    for (const [id, script] of scripts) compiled.set(id, script.createCachedData());
    writeFileSync(temporary, bytesOf(compiled), { flag: 'wx', mode: 0o644, flush: true });
    renameSync(temporary, path);
  } catch {
    // Without its cache a command is slower and no less right.
    rmSync(temporary, { force: true });
  }
}
