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
export function deferringCostly(load) {
  const modules = new Map();
  return (id) => {
    if (!modules.has(id)) modules.set(id, COSTLY.test(id) ? standIn(() => load(id)) : load(id));
    return modules.get(id);
  };
}

const HEAP_FLAGS = [
  ['--gc-memory-reducer-start-delay-ms', 120_000, 8000],
  ['--semi-space-growth-factor', 1, 2],
];

/**
 * For what runs on a minion, by Node's major version, each with V8's default. It works in short bursts, in which
 * optimized code, a larger young generation or a tidying of the heap cost more than they save.
 */
const PATIENT_FLAGS = {
  20: [['--interrupt-budget', 500_000, 66 * 1024], ...HEAP_FLAGS],
  24: [['--invocation-count-for-maglev', 4000, 400], ...HEAP_FLAGS],
};

/** V8 takes a cache only under the flags that made it, so this gives a `require` that loads Node's own under the default ones. */
export function tuneV8(load) {
  const flags = PATIENT_FLAGS[Number.parseInt(process.versions.node, 10)];
  if (!flags) return load;
  load('node:perf_hooks');
  const { setFlagsFromString } = load('node:v8');
  const [patient, usual] = [1, 2].map((at) => flags.map((flag) => `${flag[0]}=${flag[at]}`).join(' '));
  setFlagsFromString(patient);
  return (id) => {
    if (!COSTLY.test(id)) return load(id);
    setFlagsFromString(usual);
    const loaded = load(id);
    setFlagsFromString(patient);
    return loaded;
  };
}
