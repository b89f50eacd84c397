// Makes docs/console.png again, from a real fleet in Chromium. Build first.
import { resolve } from 'node:path';
import { startVitest } from 'vitest/node';

await startVitest('test', [], {
  root: resolve(import.meta.dirname, '..'),
  include: ['test/console/picture.ts'],
  watch: false,
});
