// Times writing, searching and exporting an audit log of RECORDS (1,000,000) records in SQLite.
import { resolve } from 'node:path';
import { startVitest } from 'vitest/node';

const root = resolve(import.meta.dirname, '../..');
await startVitest('test', [], { root, include: ['test/store/audit-speed.ts'], watch: false });
