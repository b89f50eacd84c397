// Starts a command quickly. It becomes dist/app/start.cjs, and the body of each launcher in dist/bin.
import { Chunks } from './chunks.mjs';
import { cachePath, mayMakeCache, openCache, saveCache } from './code-cache.mjs';
import { kindOfWork, PURPOSES } from './kinds.mjs';
import { deferringCostly, tuneLargeMaster, tuneV8, untuned } from './node-tuning.mjs';
import { offerSnapshots, takeSnapshot } from './snapshots.mjs';
import { nameSourcesInTraces } from './stack-traces.mjs';

/** The build defines it: the pack's hash, and as JSON the place of each chunk in the pack. */
const { hash, places } = BUILD;

const APP = `${__dirname.slice(0, __dirname.lastIndexOf('/'))}/app`;

/** Less than this is compiled about as soon as a cache is written. */
const WORTH_CACHING_BYTES = 48 * 1024;

const asksForHelp = (words) => words.some((word) => /^(-h|help|--help|--version)$/.test(word));

/** Adds the chunks that the cache lacks or V8 refused, so that it comes to cover the modules that this host uses. */
function extendCache(path, cache, { scripts, places }) {
  const lacking = [...scripts].filter(([id, script]) => !cache?.places[id] || script.cachedDataRejected);
  const bytes = lacking.reduce((sum, [id]) => sum + places[id][1], 0);
  if (bytes >= WORTH_CACHING_BYTES && mayMakeCache(APP)) saveCache(path, lacking);
}

/** Runs a command with a cache of compiled code. `warmUp` puts all of this run's code in the cache. */
export async function start(command, { warmUp = false } = {}) {
  // Left alone, the signal opens Node's debugger to every user of the machine.
  process.on('SIGUSR1', () => {});
  const words = process.argv.slice(2);
  const kind = kindOfWork(command === 'saltern' ? words : [command, ...words]);
  const setTuned = kind === 'master' ? tuneLargeMaster(require) : tuneV8(require, PURPOSES[kind]);
  const requireUntuned = (id) => untuned(setTuned, () => require(id));
  const woken = takeSnapshot(APP, hash, requireUntuned);
  const chunks = woken ?? new Chunks(APP, hash, places);
  // After Node 20, V8 takes a cache only in a process that started from the same snapshot as its maker.
  const path = cachePath(APP, kind, hash) + (woken && !process.version.startsWith('v20.') ? '.woken' : '');
  const cache = openCache(path);
  // The API needs most of Node's modules at once, and its libraries get the real ones.
  chunks.open(cache, kind === 'api' ? require : deferringCostly(require, requireUntuned));
  nameSourcesInTraces(chunks.readSourceMap, requireUntuned);
  if (!warmUp) offerSnapshots(APP, hash, () => untuned(setTuned, require('node:v8').cachedDataVersionTag));
  process.on('exit', (status) => {
    if (status !== 0 || asksForHelp(words)) return;
    if (warmUp) saveCache(path, chunks.scripts);
    else extendCache(path, cache, chunks);
  });
  await chunks.load('./main.js').main(command, words);
  // Output is written by now. This skips freeing the heap, and a timer that a user's module left cannot hold us up.
  process.exit();
}
