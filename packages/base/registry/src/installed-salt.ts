import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '@saltern/values';
import { KINDS, SYNCED_KINDS } from './kinds.ts';
import { stampOf } from './local-code.ts';

/** Where an installed Salt keeps its modules. */
export interface InstalledSalt {
  /** By kind, those of its extensions first. */
  readonly folders: Readonly<Record<string, readonly string[]>>;
  /** One of these changes when a package is installed. */
  readonly watched: readonly string[];
  readonly fault?: string;
}

const TIMEOUT_MS = 30_000;

// An extension's entry point is a package, a function that gives folders by kind, or one named for a `_dirs` setting.
const FIND_FOLDERS = `
import sys
sys.path[:] = filter(None, sys.path)
answer, sys.stdout = sys.stdout, sys.stderr
import importlib.util, json, os
salt = importlib.util.find_spec("salt")
if not (salt and salt.origin and salt.submodule_search_locations):
    sys.exit("It has no package 'salt'")
try:
    from importlib import metadata
except ImportError:
    import importlib_metadata as metadata
points = metadata.entry_points()
points = points.select(group="salt.loader") if hasattr(points, "select") else points.get("salt.loader", ())
settings = json.loads(sys.argv[1])
folders = {kind: [] for kind in settings}
def add_package(roots):
    for kind in folders:
        folders[kind] += [os.path.join(root, kind) for root in roots]
for point in points:
    try:
        entry = point.load()
        if not callable(entry):
            add_package(entry.__path__)
            continue
        given = entry()
        for kind, setting in settings.items():
            paths = given.get(kind, ()) if isinstance(given, dict) else given if point.name == setting else ()
            folders[kind] += map(str, paths)
    except Exception as error:
        sys.exit("Its extension {} failed to load: {!r}".format(point.value, error))
add_package(salt.submodule_search_locations)
json.dump({"folders": folders, "watched": list(filter(os.path.isdir, sys.path))}, answer)
`;

/** `borrow_from` names a Python, or the folder of Salt's package or of a virtual environment. */
export const pythonAt = (path: string): string =>
  existsSync(path) && statSync(path).isDirectory() ? join(path, 'bin/python3') : path;

function ask(path: string): InstalledSalt {
  const settings = JSON.stringify(Object.fromEntries(SYNCED_KINDS.map((kind) => [kind, KINDS[kind].foldersIn])));
  // Not imported, as most commands never need it.
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const { error, status, stdout, stderr } = spawnSync(pythonAt(path), ['-B', '-c', FIND_FOLDERS, settings], {
    encoding: 'utf8',
    timeout: TIMEOUT_MS,
  });
  try {
    if (error || status !== 0) throw error ?? new Error(stderr.trim().split('\n').at(-1) || 'It failed');
    return JSON.parse(stdout);
  } catch (cause) {
    return { folders: {}, watched: [], fault: `Nothing can be borrowed from ${path}: ${messageOf(cause)}` };
  }
}

const RETRY_MS = 1000;
/** A daemon stands still while it asks, so a Python that hangs is left alone for this many times as long. */
const RETRY_FACTOR = 20;
const known = new Map<string, { salt: InstalledSalt; stamp: string; retryAtMs: number }>();

/** The same object until a package is installed or removed. Its Python is asked in a process of its own. */
export function installedSalt(path: string): InstalledSalt {
  const last = known.get(path);
  if (last && (last.salt.fault ? performance.now() < last.retryAtMs : last.stamp === stampOf(last.salt.watched)))
    return last.salt;
  const beganMs = performance.now();
  const salt = ask(path);
  const pauseMs = Math.max(RETRY_MS, (performance.now() - beganMs) * RETRY_FACTOR);
  known.set(path, { salt, stamp: stampOf(salt.watched), retryAtMs: performance.now() + pauseMs });
  return salt;
}

/** Where Salt's own packages, the distributions and pip put it, each with its Python. */
const USUAL_PLACES = [
  ['/opt/saltstack/salt', '/opt/saltstack/salt/lib'],
  ['/usr/bin/python3', '/usr/lib'],
  ['/usr/bin/python3', '/usr/local/lib'],
] as const;

export const entriesOf = (folder: string): string[] => {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
};

/** The Salts that seem to be installed, as a value for `borrow_from` and the package's folder. Nothing is run to tell. */
export const saltsNearby = (): { borrowFrom: string; root: string }[] =>
  USUAL_PLACES.flatMap(([borrowFrom, lib]) =>
    entriesOf(lib)
      .filter((name) => name.startsWith('python3'))
      .flatMap((name) => ['site-packages', 'dist-packages'].map((site) => join(lib, name, site, 'salt')))
      .filter((root) => existsSync(join(root, '__init__.py')))
      .map((root) => ({ borrowFrom, root })),
  );
