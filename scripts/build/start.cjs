// Copied to dist/app, where the launchers use it to start the bundle quickly.
const { accessSync, constants, readFileSync, renameSync, rmSync, statSync, writeFileSync } = require('node:fs');
const { Script } = require('node:vm');

/** The build writes the bundles' hash here: V8 would take a cache of any other code of the same length. */
const BUNDLE_HASH = '';

/** Node takes milliseconds to load each of these, and most commands import them without ever using them. */
const COSTLY =
  /^(node:)?(child_process|crypto|dgram|dns|https?|module|net|os|readline|tls|tty|worker_threads|zlib|\w+\/\w+)$/;

let requireCostly = require;

function requireOnFirstUse(id) {
  let loaded;
  const module = () => {
    loaded ??= requireCostly(id);
    return loaded;
  };
  return new Proxy(
    {},
    {
      get: (_target, name) => module()[name],
      has: (_target, name) => name in module(),
      ownKeys: () => Reflect.ownKeys(module()),
      getOwnPropertyDescriptor: (_target, name) =>
        name in module() ? { get: () => module()[name], enumerable: true, configurable: true } : undefined,
    },
  );
}

/** Every other command is in `main`. */
const BUNDLES = new Map([
  ...['salt', 'api', 'master'].map((name) => [name, `${name}-main`]),
  ...['call', 'minion', 'job-process', 'grains-process'].map((name) => [name, 'minion-main']),
]);

/** Reading a cache takes time too, so each holds only what one kind of work runs. A kind has one bundle. */
function kindOfWork(name, argv) {
  if (name === 'render-worker' || name === 'orchestration-process') return 'render';
  if (name === 'grains-process') return 'function';
  if (name !== 'call') return BUNDLES.has(name) ? name : 'operator';
  return argv.some((word) => /^(state|pillar|slsutil|saltclass)\./.test(word)) ? 'state' : 'function';
}

const cachePath = (kind) => `${__dirname}/${kind}-${BUNDLE_HASH}-${process.version}-${process.arch}.cache`;

function readCache(path) {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}

/** A cache is code, so only the installation's owner makes one. It fits only the V8 flags that made it. */
function mayMakeCache() {
  if (process.execArgv.length > 0 || process.env.NODE_OPTIONS) return false;
  try {
    accessSync(__dirname, constants.W_OK);
    return statSync(__dirname).uid === process.geteuid();
  } catch {
    return false;
  }
}

/** V8 does not check a cache's content, so half of one must never be seen, not even after a power cut. */
function saveCache(path, script) {
  const temporary = `${path}.${process.pid}`;
  try {
    writeFileSync(temporary, script.createCachedData(), { flag: 'wx', mode: 0o644, flush: true });
    renameSync(temporary, path);
  } catch {
    // Without its cache a command is slower and no less right.
    rmSync(temporary, { force: true });
  }
}

/**
 * For what runs on a minion under Node 20, each with V8's default. It works in short bursts, in which optimized code, a
 * larger young generation or a tidying of the heap cost more than they save.
 */
const PATIENT_FLAGS = [
  ['--interrupt-budget', 500_000, 132 * 1024],
  ['--gc-memory-reducer-start-delay-ms', 120_000, 8000],
  ['--semi-space-growth-factor', 1, 2],
];

/** V8 takes a cache only under the flags that made it, so Node's own modules are loaded under the default ones. */
function tuneV8(kind) {
  if (process.version.startsWith('v20.') && ['job-process', 'state', 'minion'].includes(kind)) {
    require('node:perf_hooks');
    const { setFlagsFromString } = require('node:v8');
    const [patient, usual] = [1, 2].map((at) => PATIENT_FLAGS.map((flag) => `${flag[0]}=${flag[at]}`).join(' '));
    setFlagsFromString(patient);
    requireCostly = (id) => {
      setFlagsFromString(usual);
      const loaded = require(id);
      setFlagsFromString(patient);
      return loaded;
    };
  }
}

/**
 * Runs a command with a cache of compiled code. Under a Node that has none yet, the first success leaves one.
 * `warmUp` adds this run's code to the cache in any case.
 */
async function start(command, { warmUp = false } = {}) {
  const words = process.argv.slice(2);
  const [typed, ...argv] = command === 'saltern' ? words : [command, ...words];
  const name = typed?.replace(/^salt-/, '');
  const kind = kindOfWork(name, argv);
  const ownBundle = BUNDLES.get(name);
  const filename = `${__dirname}/${ownBundle ?? 'main'}.cjs`;
  const path = cachePath(kind);
  tuneV8(kind);
  // The build leaves only ASCII in a bundle, and wraps it in a function.
  const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData: readCache(path) });
  const hasNoCache = script.cachedDataRejected === undefined;
  const doesWork = () => !words.some((word) => /^(-h|help|--help|--version)$/.test(word));
  if (warmUp || (hasNoCache && doesWork() && mayMakeCache())) {
    process.on('exit', (status) => status === 0 && saveCache(path, script));
  }

  const bundle = { exports: {} };
  const requireLazily = (id) => (kind !== 'api' && COSTLY.test(id) ? requireOnFirstUse(id) : require(id));
  script.runInThisContext()(bundle, bundle.exports, requireLazily, filename, __dirname);
  await bundle.exports.main(command, ownBundle ? argv : words, name);
  // Output is written by now. This skips freeing the heap, and a timer that a user's module left cannot hold us up.
  process.exit();
}

module.exports = { start };
