// Makes docs/console.png again, from a real fleet in Chromium. Build first, and have the fonts Inter and JetBrains Mono.
import { resolve } from 'node:path';
import { startVitest } from 'vitest/node';
import { moduleIndex } from './build/module-index.mjs';

const root = resolve(import.meta.dirname, '..');
// Without the repository's config, whose projects name their own files: all the tests.
const options = { root, config: false, include: ['test/console/picture.ts'], watch: false, hookTimeout: 120_000 };
await startVitest('test', [], options, { plugins: [moduleIndex] });
