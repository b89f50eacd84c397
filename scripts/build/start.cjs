// Copied to dist/app, where the launchers use it to start the bundle quickly.
const { readFileSync } = require('node:fs');
const { Script } = require('node:vm');

const BUNDLE = `${__dirname}/main.cjs`;

/** Node takes milliseconds to load each of these, and most commands import them without ever using them. */
const COSTLY =
  /^(node:)?(child_process|crypto|dgram|dns|https?|module|net|os|readline|tls|tty|worker_threads|zlib|\w+\/\w+)$/;

function requireOnFirstUse(id) {
  let loaded;
  const module = () => {
    loaded ??= require(id);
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

const cachePath = (name) => `${__dirname}/${name}.cache`;

function readCache(name) {
  try {
    return readFileSync(cachePath(name));
  } catch {
    return undefined;
  }
}

/** Runs the bundle with a cache of compiled code. V8 ignores one that another version of it made. */
function load(cache) {
  // The build leaves only ASCII in the bundle, and wraps it in a function.
  const script = new Script(readFileSync(BUNDLE, 'latin1'), { filename: BUNDLE, cachedData: readCache(cache) });
  const bundle = { exports: {} };
  const requireLazily = (id) => (COSTLY.test(id) ? requireOnFirstUse(id) : require(id));
  script.runInThisContext()(bundle, bundle.exports, requireLazily, BUNDLE, __dirname);
  return { script, main: bundle.exports.main };
}

/** The daemons are among these since their cache is the smallest, and so takes the least memory. */
const OPERATOR_COMMANDS = /^(salt|(salt-)?(key|run|cp|master|minion))$/;

/** Reading a cache takes time too, so each holds only what one kind of work runs. Any of them is right for any work. */
function cacheFor(command, argv) {
  const name = command === 'saltern' ? argv[0] : command;
  if (OPERATOR_COMMANDS.test(name)) return 'operator';
  const isLight = /^(salt-)?call$/.test(name) && !argv.some((word) => /^(state|pillar|slsutil)\./.test(word));
  return isLight ? 'function' : 'state';
}

async function start(command) {
  await load(cacheFor(command, process.argv.slice(2))).main(command);
  // Output is written by now. This skips freeing the heap, and a timer that a user's module left cannot hold us up.
  process.exit();
}

module.exports = { cachePath, load, start };
