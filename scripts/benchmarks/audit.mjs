// Times writing, searching and exporting an audit log of RECORDS (1,000,000) records in SQLite.
import { resolve } from 'node:path';
import { startVitest } from 'vitest/node';
import { moduleIndex } from '../build/module-index.mjs';

const root = resolve(import.meta.dirname, '../..');
// Without the repository's config, whose projects name their own files: all the tests.
const options = { root, config: false, include: ['test/store/audit-speed.ts'], watch: false, hookTimeout: 120_000 };
await startVitest('test', [], options, { plugins: [moduleIndex] });
