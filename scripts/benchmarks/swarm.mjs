// The parent of scripts/swarm.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { startSwarm } from './swarm-start.mjs';

const text = (initial) => ({ type: 'string', default: initial });
const { values: options } = parseArgs({
  options: {
    minions: text('1000'),
    processes: text(),
    prefix: text('swarm'),
    master: text('127.0.0.1'),
    port: text('4507'),
    folder: text(),
    compare: { type: 'boolean' },
  },
});

const scratch = mkdtempSync(join(tmpdir(), 'swarm-'));
const interrupted = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
const cleanUps = [() => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 })];
try {
  if (options.compare) {
    const { compare } = await import('./swarm-compare.mjs');
    process.exitCode = (await Promise.race([compare(options, scratch, cleanUps), interrupted])) === true ? 0 : 1;
  } else {
    const swarm = await startSwarm(options, scratch);
    cleanUps.push(swarm.stop);
    await Promise.race([swarm.ended, interrupted]);
  }
} finally {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
}
process.exit();
