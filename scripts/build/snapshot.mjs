// What `node --build-snapshot dist/app/snapshot.cjs KIND` runs: it loads the chunks in that kind's code cache.
import { Chunks } from './start/chunks.mjs';
import { cachePath, openCache } from './start/code-cache.mjs';
import { PURPOSES } from './start/kinds.mjs';
import { deferringCostly, tuneV8 } from './start/node-tuning.mjs';
import { leaveInSnapshot } from './start/snapshots.mjs';

/** Node vouches for these in a snapshot. */
const NODES_OWN = ['node:crypto', 'node:dns/promises', 'node:net', 'node:os', 'node:timers/promises'];
const SAME_IN_EVERY_PROCESS = ['arch', 'platform', 'version', 'versions'];

const everyName = (object) => [object, Object.keys(object).filter((name) => !SAME_IN_EVERY_PROCESS.includes(name))];

/** What a chunk learnt from these as it loaded would be stale, or no secret, in the processes that start from here. */
const VARYING = [
  ...[process, require('node:fs')].map(everyName),
  [Math, ['random']],
  [Date, ['now']],
  [require('node:perf_hooks'), ['performance']],
  [globalThis, ['crypto', 'performance', 'Date', 'Intl']],
];

class VaryingError extends Error {}
let refusals = 0;
let isLoading = true;

function refuse(name) {
  refusals++;
  throw new VaryingError(`${name} is read at import`);
}

/** Makes the property throw for a chunk, and gives a function that puts it back. */
function forbid(object, name) {
  const usual = Object.getOwnPropertyDescriptor(object, name);
  if (!usual?.configurable) return () => {};
  function get() {
    const reader = new Error().stack.split('\n')[2];
    // That library only lists the class among those that it can write.
    if (reader.includes('saltern:') && !(name === 'Date' && reader.includes('saltern:msgpackr.js'))) refuse(name);
    return usual.get ? usual.get.call(object) : usual.value;
  }
  Object.defineProperty(object, name, { get });
  return () => Object.defineProperty(object, name, usual);
}

/** A chunk that looks at the machine is left for each process to load. */
function loadUnlessVarying(chunks, id) {
  refusals = 0;
  try {
    chunks.load(id);
  } catch (error) {
    if (error instanceof VaryingError) return console.log(`${id}: ${error.message}`);
    throw error;
  }
  if (refusals > 0) throw new Error(`${id} looks at the machine as it loads, and goes on if it cannot`);
}

const { hash, places } = BUILD;
const kind = process.argv[2];
const cache = openCache(cachePath(__dirname, kind, hash));
const chunks = new Chunks(__dirname, hash, places);
for (const id of NODES_OWN) require(id);
const setTuned = tuneV8(require, PURPOSES[kind]);
const load = leaveInSnapshot(chunks, require);
// The costly modules are those of chance, the machine and the network. A chunk reaches them only through a stand-in.
chunks.open(
  cache,
  deferringCostly(load, (id) => (isLoading ? refuse(id) : load(id))),
);

// Node takes it away while it builds a snapshot, and puts it back in each process.
Error.stackTraceLimit = 2;
const restorers = VARYING.flatMap(([object, names]) => names.map((name) => forbid(object, name)));
for (const id of Object.keys(cache.places)) loadUnlessVarying(chunks, id);
for (const restore of restorers) restore();
isLoading = false;
delete Error.stackTraceLimit;
chunks.scripts.clear();
setTuned(false);
