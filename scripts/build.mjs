// Builds dist/: the commands' code and its caches in app/, a launcher for each command in bin/, and the
// library in lib/, the console, and the licence notices of what they bundle. With --types, also the library's
// declarations in types/. With --quick, only the commands. With --for-package FOLDER, the commands and the console, there.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'rolldown';
import { BUNDLING } from './build/bundling.mjs';
import { buildConsole } from './build/console.mjs';
import { nodeCheck } from './build/node-check.mjs';
import { collectNotices } from './build/notices.mjs';
import { buildPack } from './build/pack.mjs';
import { buildTypes } from './build/types.mjs';

const ROOT = resolve(import.meta.dirname, '..');
const { values: options } = parseArgs({
  options: { types: { type: 'boolean' }, quick: { type: 'boolean' }, 'for-package': { type: 'string' } },
});
const DIST = resolve(options['for-package'] ?? join(ROOT, 'dist'));
const COMMANDS = [
  'saltern',
  'salt',
  'salt-call',
  'salt-master',
  'salt-minion',
  'salt-key',
  'salt-run',
  'salt-cp',
  'salt-api',
  'salt-ssh',
];
const WARM_UP_TIMEOUT_MS = 120_000;

const notices = collectNotices(ROOT);
const COMMON = { ...BUNDLING, plugins: [...BUNDLING.plugins, notices.plugin] };

async function buildCommands() {
  const { text, places } = await buildPack(ROOT, notices.plugin);
  const hash = createHash('sha256').update(text).digest('hex').slice(0, 12);
  mkdirSync(join(DIST, 'app'), { recursive: true });
  writeFileSync(join(DIST, `app/code-${hash}.pack`), text);
  const STARTERS = { 'start.cjs': 'start/index.mjs', 'snapshot.cjs': 'snapshot.mjs' };
  for (const [name, source] of Object.entries(STARTERS)) {
    await build({
      ...COMMON,
      input: `scripts/build/${source}`,
      // An old Node must be able to parse the launcher, to get as far as saying that it is too old.
      transform: { target: 'es2018', define: { BUILD: JSON.stringify({ hash, places: JSON.stringify(places) }) } },
      output: { file: join(DIST, 'app', name), format: 'cjs', comments: false },
    });
  }

  // A package runs it on its host.
  await build({
    ...BUNDLING,
    input: 'scripts/build/warm-up.mjs',
    // Or free-ports.mjs would take itself for the program.
    transform: { define: { 'import.meta.url': '"file:///"', BUILD: JSON.stringify({ hash }) } },
    output: { file: join(DIST, 'app/warm-up.mjs') },
  });

  const start = readFileSync(join(DIST, 'app/start.cjs'), 'utf8');
  copyFileSync(join(ROOT, 'scripts/build/command.sh'), join(DIST, 'app/command.sh'));
  mkdirSync(join(DIST, 'bin'));
  writeFileSync(join(DIST, 'bin/package.json'), '{ "type": "commonjs" }\n');
  const check = nodeCheck('console.error(complaint);\n  process.exit(1);');
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const stamp = `globalThis.salternVersion = '${version}';\n`;
  for (const command of COMMANDS) {
    // Each has a copy, since Node takes a millisecond to find and load another file.
    const launcher = `#!/usr/bin/env node\n'use strict';\n${check}${stamp}${start}module.exports.start('${command}');\n`;
    writeFileSync(join(DIST, 'bin', command), launcher, { mode: 0o755 });
  }
}

/** Its code is CommonJS, which unlike a module is not parsed before the check of Node's version has run. */
async function buildLibrary() {
  const dir = join(DIST, 'lib');
  const { output } = await build({
    ...COMMON,
    input: 'packages/apps/library/src/index.ts',
    output: {
      dir,
      format: 'cjs',
      strict: true,
      entryFileNames: 'library.cjs',
      chunkFileNames: '[name]-[hash].cjs',
      dynamicImportInCjs: false,
      sourcemap: true,
      sourcemapExcludeSources: true,
    },
  });
  const names = output.find(({ isEntry }) => isEntry).exports.join(', ');
  const imports = "import './node-check.cjs';\nimport library from './library.cjs';\n";
  writeFileSync(join(dir, 'node-check.cjs'), nodeCheck('throw new Error(complaint);'));
  writeFileSync(join(dir, 'index.js'), `${imports}export const { ${names} } = library;\n`);
}

/** Without its cache a command is slower and no less right, so a failure here fails no install. */
function warmUp() {
  const script = join(DIST, 'app/warm-up.mjs');
  const { status, stderr } = spawnSync(process.execPath, [script], { timeout: WARM_UP_TIMEOUT_MS });
  if (status !== 0) console.warn(`Not all code caches were made, so some commands will start slowly.\n${stderr}`);
}

if (!options['for-package']) rmSync(DIST, { recursive: true, force: true });
await buildCommands();
if (options['for-package']) await buildConsole(ROOT, join(DIST, 'console'), notices.plugin);
else if (!options.quick) {
  await Promise.all([buildLibrary(), buildConsole(ROOT, join(DIST, 'console'), notices.plugin)]);
  warmUp();
}
writeFileSync(join(DIST, 'THIRD-PARTY-NOTICES.txt'), notices.text());
if (options.types) buildTypes(ROOT);
