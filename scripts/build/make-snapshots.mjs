// The warm-up's last step, since a snapshot takes its code from the caches.
import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  closeSync,
  fsyncSync,
  linkSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { cachedDataVersionTag } from 'node:v8';
import { isKnownNode } from './start/node-tuning.mjs';
import { snapshotPath } from './start/snapshots.mjs';

const node = (...args) => execFileSync(process.execPath, args, { env: {}, stdio: ['ignore', 'ignore', 'inherit'] });

/** Node exits on a snapshot that it cannot read, so one gets its name only once it is on the disk and has worked. */
export function makeSnapshot(app, kind, hash) {
  const path = snapshotPath(app, kind, hash, cachedDataVersionTag());
  const temporary = `${path}.${process.pid}`;
  try {
    node('--no-warnings', '--snapshot-blob', temporary, '--build-snapshot', join(app, 'snapshot.cjs'), kind);
    node('--snapshot-blob', temporary, join(app, '../bin/saltern'), '--version');
    // It is code that root runs, so no mask may let others write it.
    chmodSync(temporary, 0o644);
    // Its users compare the two times, and Node's own call would lose the nanoseconds.
    execFileSync('touch', ['-r', process.execPath, temporary]);
    const descriptor = openSync(temporary);
    fsyncSync(descriptor);
    closeSync(descriptor);
    renameSync(temporary, path);
    return path;
  } finally {
    rmSync(temporary, { force: true });
  }
}

/**
 * command.sh cannot ask Node what it is. It takes these while the program is the very file that is linked here, which
 * is enough from 24 on: an older Node also minds its flags and the processor.
 */
function offerToCommands(app, snapshots) {
  const link = join(app, 'node.cache.link');
  rmSync(link, { force: true });
  for (const [command, path] of Object.entries(snapshots)) {
    rmSync(join(app, `${command}.cache.snapshot`), { force: true });
    symlinkSync(basename(path), join(app, `${command}.cache.snapshot`));
  }
  linkSync(process.execPath, link);
}

export function makeSnapshots(app, hash) {
  if (!isKnownNode || process.execArgv.length > 0 || process.env.NODE_OPTIONS) return;
  for (const kind of ['job-process', 'render']) makeSnapshot(app, kind, hash);
  const isPackaged = process.execPath === join(realpathSync(join(app, '../..')), 'node/bin/node');
  const startsSlowly = !process.config.variables.node_use_node_snapshot;
  if (!isPackaged || !startsSlowly || Number.parseInt(process.versions.node, 10) < 24) return;
  offerToCommands(app, { salt: makeSnapshot(app, 'salt', hash), 'salt-call': makeSnapshot(app, 'state', hash) });
}
