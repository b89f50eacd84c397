// Starts a command quickly. It becomes dist/app/start.cjs, and the body of each launcher in dist/bin.
import { openChunks } from './chunks.mjs';
import { mayMakeCache, openCache, saveCache } from './code-cache.mjs';
import { deferringCostly, tuneV8 } from './node-tuning.mjs';
import { nameSourcesInTraces } from './stack-traces.mjs';

/** The build defines it: the pack's hash, and as JSON the place of each chunk in the pack. */
const { hash, places } = BUILD;

const APP = `${__dirname.slice(0, __dirname.lastIndexOf('/'))}/app`;
const OWN_KINDS = ['salt', 'api', 'master', 'minion', 'job-process', 'ssh'];
const PATIENT_KINDS = ['job-process', 'state', 'minion', 'ssh-state'];

/** Reading a cache takes time too, so each holds only what one kind of work runs. */
function kindOfWork([typed = '', ...argv]) {
  const name = typed.replace(/^salt-/, '');
  if (name === 'render-worker' || name === 'orchestration-process') return 'render';
  if (name === 'grains-process') return 'function';
  if (name === 'ssh-host') return argv[0] === 'state' ? 'ssh-state' : 'ssh-function';
  if (name !== 'call') return OWN_KINDS.includes(name) ? name : 'operator';
  return argv.some((word) => /^(state|pillar|slsutil|saltclass)\./.test(word)) ? 'state' : 'function';
}

const asksForHelp = (words) => words.some((word) => /^(-h|help|--help|--version)$/.test(word));

/**
 * Runs a command with a cache of compiled code. Under a Node that has none yet, the first success leaves one.
 * `warmUp` adds this run's code to the cache in any case.
 */
export async function start(command, { warmUp = false } = {}) {
  // Left alone, the signal opens Node's debugger to every user of the machine.
  process.on('SIGUSR1', () => {});
  const words = process.argv.slice(2);
  const kind = kindOfWork(command === 'saltern' ? words : [command, ...words]);
  const requireOutside = PATIENT_KINDS.includes(kind) ? tuneV8(require) : require;
  // V8 would take the cache of any other code of the same length, so its name has the hash.
  const cachePath = `${APP}/${kind}-${hash}-${process.version}-${process.arch}.cache`;
  const cache = openCache(cachePath);
  const { load, scripts, readSourceMap } = openChunks({
    folder: APP,
    pack: `code-${hash}.pack`,
    places: JSON.parse(places),
    cache,
    // The API needs most of Node's modules at once, and its libraries get the real ones.
    requireOutside: kind === 'api' ? requireOutside : deferringCostly(requireOutside),
  });
  nameSourcesInTraces(readSourceMap, requireOutside);
  if (warmUp || (!cache && !asksForHelp(words) && mayMakeCache(APP))) {
    process.on('exit', (status) => status === 0 && saveCache(cachePath, scripts));
  }
  await load('./main.js').main(command, words);
  // Output is written by now. This skips freeing the heap, and a timer that a user's module left cannot hold us up.
  process.exit();
}
