// What every bundle of the source needs.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { moduleIndex } from './module-index.mjs';

const NATIVE = ['zeromq', 'libsql', 'msgpackr-extract', 'pg-native'];

/** `./file?raw` is the file's text, as in Vite, which runs the tests. */
const rawImports = {
  name: 'raw-imports',
  load: {
    filter: { id: /\?raw$/ },
    handler: (id) => ({ code: readFileSync(id.replace(/\?raw$/, ''), 'utf8'), moduleType: 'text' }),
  },
};

export const BUNDLING = {
  cwd: resolve(import.meta.dirname, '../..'),
  platform: 'node',
  transform: { target: 'node20' },
  external: NATIVE,
  checks: { bundlerTimings: false },
  plugins: [rawImports, moduleIndex],
  // What is not bundled will not be there once Saltern is installed.
  onLog: (level, log, usual) => usual(log.code === 'UNRESOLVED_IMPORT' ? 'error' : level, log),
};
