// A snapshot is a Node that has already loaded the chunks of one kind of work. scripts/build/snapshot.mjs makes it.
import { accessSync, constants, statSync } from 'node:fs';
import { kindOfWork } from './kinds.mjs';

const IN_SNAPSHOT = Symbol.for('saltern.chunks');

/**
 * Node exits when it is given the snapshot of another version, or of other flags or processor features, which `v8Tag`
 * stands for. So the name holds those, and goes by the program on the disk, which an upgrade may have replaced.
 */
export function snapshotPath(folder, kind, hash, v8Tag) {
  const { size, mtimeMs } = statSync(process.execPath, { throwIfNoEntry: false }) ?? {};
  return `${folder}/${kind}-${hash}-${size}-${Math.floor(mtimeMs / 1000)}-${v8Tag}.cache.snapshot`;
}

/** Gives the `require` for the chunks to keep. It is `load` for now, and later that of the process which they wake in. */
export function leaveInSnapshot(chunks, load) {
  const left = { chunks, load };
  globalThis[IN_SNAPSHOT] = left;
  return (id) => left.load(id);
}

/** The chunks that this process was born with, unless they are of another build or folder. */
export function takeSnapshot(folder, hash, load) {
  const left = globalThis[IN_SNAPSHOT];
  if (!left) return undefined;
  delete globalThis[IN_SNAPSHOT];
  left.load = load;
  // What a user's module starts with `fork` would inherit it.
  process.execArgv.splice(process.execArgv.indexOf('--snapshot-blob'), 2);
  return left.chunks.folder === folder && left.chunks.hash === hash ? left.chunks : undefined;
}

/** For `Child`, which asks at each start, as an upgrade removes the snapshots of a daemon that goes on running. */
export function offerSnapshots(folder, hash, v8Tag) {
  globalThis.salternNodeOptions = ([_launcher, ...words]) => {
    if (process.env.NODE_OPTIONS) return [];
    const path = snapshotPath(folder, kindOfWork(words), hash, v8Tag());
    try {
      accessSync(path, constants.R_OK);
      // Node crashes on a damaged one. Each was given the time of its Node, which any later writing changes.
      return statSync(path).mtimeMs === statSync(process.execPath).mtimeMs ? ['--snapshot-blob', path] : [];
    } catch {
      return [];
    }
  };
}
