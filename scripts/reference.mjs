// Writes docs/reference/ afresh.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'rolldown';
import { BUNDLING } from './build/bundling.mjs';

const ROOT = resolve(import.meta.dirname, '..');
const REFERENCE = join(ROOT, 'docs/reference');
const BUNDLE = join(ROOT, 'node_modules/.cache/reference.cjs');

// Node 20 does not run TypeScript.
await build({
  ...BUNDLING,
  input: join(ROOT, 'scripts/reference/pages.mjs'),
  output: { file: BUNDLE, format: 'cjs', codeSplitting: false },
});
const { default: generator } = await import(pathToFileURL(BUNDLE));
const pages = await generator.referencePages();

rmSync(REFERENCE, { recursive: true, force: true });
for (const [path, text] of pages) {
  mkdirSync(dirname(join(REFERENCE, path)), { recursive: true });
  writeFileSync(join(REFERENCE, path), text);
}
