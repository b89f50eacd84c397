// What every bundle of the source needs.
import { readFileSync } from 'node:fs';
import { moduleIndex } from './module-index.mjs';

export const NATIVE = ['zeromq', 'libsql', 'msgpackr-extract', 'pg-native'];

/** `./file?raw` is the file's text, as in Vite, which runs the tests. */
const rawImports = {
  name: 'raw-imports',
  load: {
    filter: { id: /\?raw$/ },
    handler: (id) => ({ code: readFileSync(id.replace(/\?raw$/, ''), 'utf8'), moduleType: 'text' }),
  },
};

export const plugins = [rawImports, moduleIndex];
