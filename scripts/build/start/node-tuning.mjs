/** Node takes milliseconds to load each of these, and most commands import them without ever using them. */
const COSTLY =
  /^(node:)?(child_process|crypto|dgram|dns|https?|module|net|os|readline|tls|tty|worker_threads|zlib|\w+\/\w+)$/;

function standIn(load) {
  let loaded;
  const module = () => {
    loaded ??= load();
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

/** A `require` that loads a costly module when it is first used, and looks each other one up only once. */
export function deferringCostly(load, loadCostly = load) {
  const modules = new Map();
  return (id) => {
    if (!modules.has(id)) modules.set(id, COSTLY.test(id) ? standIn(() => loadCostly(id)) : load(id));
    return modules.get(id);
  };
}

/** Each flag is its tuned setting and V8's default. */
const flag = (name, tuned, usual) => [`--${name}=${tuned}`, `--${name}=${usual}`];

const without = (name) => [`--no-${name}`, `--${name}`];

/** One that small is collected sooner than other threads or tasks are woken to help. */
const SMALL_YOUNG_GENERATION = [
  flag('semi-space-growth-factor', 1, 2),
  without('parallel-scavenge'),
  without('minor-gc-task'),
];
const tidyingAfter = (ms) => flag('gc-memory-reducer-start-delay-ms', ms, 8000);

/** A run is a short burst, in which optimized code, a larger young generation or a tidying of the heap cost more than they save. */
const FOR_A_RUN = [...SMALL_YOUNG_GENERATION, tidyingAfter(120_000)];

/** The daemon gives back what its start has used. The optimizing compiler's own code would take 3 MiB for good. */
const FOR_THE_DAEMON = [
  ...SMALL_YOUNG_GENERATION,
  tidyingAfter(2000),
  flag('baseline-batch-compilation-threshold', 65_536, 4096),
  // It also limits the young generation, and its opposite does not take that back.
  ['--optimize-for-size', '--no-optimize-for-size --max-semi-space-size=0'],
];

/** Node's own small functions were counted before we could raise the budget, and would be optimized at once. */
const NO_EARLY_OPTIMIZING = flag('max-bytecode-size-for-early-opt', 0, 81);

/** V8 would let the heap grow to four times what is live, which for a large fleet is a gigabyte of garbage. */
const FOR_THE_MASTER = [flag('heap-growing-percent', 25, 0)];

/** By Node's major version. */
const FLAGS = {
  20: {
    run: [...FOR_A_RUN, NO_EARLY_OPTIMIZING, flag('interrupt-budget', 500_000, 66 * 1024)],
    daemon: [
      ...FOR_THE_DAEMON,
      NO_EARLY_OPTIMIZING,
      flag('interrupt-budget', 8_000_000, 66 * 1024),
      flag('bytecode-old-age', 1, 5),
    ],
    master: FOR_THE_MASTER,
  },
  24: {
    run: [...FOR_A_RUN, flag('invocation-count-for-maglev', 4000, 400)],
    daemon: [
      ...FOR_THE_DAEMON,
      flag('invocation-count-for-maglev', 60_000, 400),
      flag('invocation-count-for-maglev-osr', 15_000, 100),
    ],
    master: FOR_THE_MASTER,
  },
};

const flagsOfThisNode = FLAGS[Number.parseInt(process.versions.node, 10)];

/** Saltern is tested with it, and so relies on what Node calls experimental. */
export const isKnownNode = flagsOfThisNode !== undefined;

/** Sets V8's flags for a `run`, the minion's `daemon` or the `master`, and gives a function that switches them off and on. */
export function tuneV8(load, purpose) {
  const flags = flagsOfThisNode?.[purpose];
  if (!flags) return () => {};
  load('node:perf_hooks');
  const { setFlagsFromString } = load('node:v8');
  const [tuned, usual] = [0, 1].map((at) => flags.map((settings) => settings[at]).join(' '));
  const setTuned = (isTuned) => setFlagsFromString(isTuned ? tuned : usual);
  setTuned(true);
  return setTuned;
}

const LARGE_MASTER_BYTES = 256 * 2 ** 20;
const LOOK_AGAIN_MS = 5000;

/** As `tuneV8`, but only once the master is large. A small one would gain nothing, and Node 20 would take 2 MiB more. */
export function tuneLargeMaster(load) {
  let setTuned = () => {};
  const looking = setInterval(() => {
    if (process.memoryUsage.rss() < LARGE_MASTER_BYTES) return;
    clearInterval(looking);
    setTuned = tuneV8(load, 'master');
    // The code cache is saved at the exit, for a start that will have the default flags.
    process.prependListener('exit', () => setTuned(false));
  }, LOOK_AGAIN_MS).unref();
  return (isTuned) => setTuned(isTuned);
}

/** V8 takes a cache only under the flags that made it, and those of Node's own modules were made under the defaults. */
export function untuned(setTuned, work) {
  setTuned(false);
  try {
    return work();
  } finally {
    setTuned(true);
  }
}
