// The parent of scripts/swarm.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { bundleMembers, startSwarm } from './swarm-start.mjs';

const text = (initial) => ({ type: 'string', default: initial });
const { values: options } = parseArgs({
  options: {
    minions: text('1000'),
    processes: text(),
    prefix: text('swarm'),
    master: text('127.0.0.1'),
    port: text('4507'),
    folder: text(),
    daemons: { type: 'boolean' },
    compare: { type: 'boolean' },
    measure: { type: 'boolean' },
    connected: text(),
    jobs: text('20000'),
    only: text(),
    seconds: text('900'),
  },
});

const scratch = mkdtempSync(join(tmpdir(), 'swarm-'));
const interrupted = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
const cleanUps = [() => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 })];
try {
  await bundleMembers(scratch);
  if (options.compare || options.measure) {
    const run = options.compare
      ? (await import('./swarm-compare.mjs')).compare
      : (await import('./swarm-measure.mjs')).measure;
    process.exitCode = (await Promise.race([run(options, scratch, cleanUps), interrupted])) === true ? 0 : 1;
  } else {
    const swarm = startSwarm(options, scratch);
    cleanUps.push(swarm.stop);
    await Promise.race([swarm.ended, interrupted]);
  }
} finally {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
}
process.exit();
