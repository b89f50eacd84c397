// Times the console's pages in Chromium, over a store seeded with MINIONS (5,000) minions. Build first.
import { resolve } from 'node:path';
import { startVitest } from 'vitest/node';
import { moduleIndex } from '../build/module-index.mjs';

const root = resolve(import.meta.dirname, '../..');
// Without the repository's config, whose projects name their own files: all the tests.
const options = { root, config: false, include: ['test/console/speed.ts'], watch: false, hookTimeout: 120_000 };
await startVitest('test', [], options, { plugins: [moduleIndex] });
