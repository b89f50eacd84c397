// Times the console's pages in Chromium, over a store seeded with MINIONS (5,000) minions. Build first.
import { resolve } from 'node:path';
import { startVitest } from 'vitest/node';

const root = resolve(import.meta.dirname, '../..');
await startVitest('test', [], { root, include: ['test/console/speed.ts'], watch: false });
