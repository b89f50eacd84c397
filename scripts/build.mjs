// Builds dist/: the commands' code and its caches in app/, a launcher for each command in bin/, and the
// library in lib/. With --types, also the library's declarations in types/. With --quick, only the commands.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'rolldown';
import { buildConsole } from './build/console.mjs';
import { buildPack } from './build/pack.mjs';
import { NATIVE, plugins } from './build/plugins.mjs';
import { buildTypes } from './build/types.mjs';

const ROOT = resolve(import.meta.dirname, '..');
const DIST = join(ROOT, 'dist');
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
];
const WARM_UP_TIMEOUT_MS = 120_000;

const COMMON = { cwd: ROOT, platform: 'node', external: NATIVE, plugins };

async function buildCommands() {
  const { text, places } = await buildPack(ROOT);
  const hash = createHash('sha256').update(text).digest('hex').slice(0, 12);
  mkdirSync(join(DIST, 'app'), { recursive: true });
  writeFileSync(join(DIST, `app/code-${hash}.pack`), text);
  await build({
    ...COMMON,
    input: 'scripts/build/start/index.mjs',
    transform: { target: 'node20', define: { BUILD: JSON.stringify({ hash, places: JSON.stringify(places) }) } },
    output: { file: join(DIST, 'app/start.cjs'), format: 'cjs', comments: false },
  });

  const start = readFileSync(join(DIST, 'app/start.cjs'), 'utf8');
  mkdirSync(join(DIST, 'bin'));
  writeFileSync(join(DIST, 'bin/package.json'), '{ "type": "commonjs" }\n');
  for (const command of COMMANDS) {
    // Each has a copy, since Node takes a millisecond to find and load another file.
    const launcher = `#!/usr/bin/env node\n${start}module.exports.start('${command}');\n`;
    writeFileSync(join(DIST, 'bin', command), launcher, { mode: 0o755 });
  }
}

const buildLibrary = () =>
  build({
    ...COMMON,
    input: 'packages/apps/library/src/index.ts',
    transform: { target: 'node20' },
    output: { dir: join(DIST, 'lib'), format: 'esm' },
  });

/** Without its cache a command is slower and no less right, so a failure here fails no install. */
function warmUp() {
  const script = join(ROOT, 'scripts/build/warm-up.mjs');
  const { status, stderr } = spawnSync(process.execPath, [script], { timeout: WARM_UP_TIMEOUT_MS });
  if (status !== 0) console.warn(`Not all code caches were made, so some commands will start slowly.\n${stderr}`);
}

rmSync(DIST, { recursive: true, force: true });
await buildCommands();
if (!process.argv.includes('--quick')) {
  await Promise.all([buildLibrary(), buildConsole(ROOT, join(DIST, 'console'))]);
  warmUp();
}
if (process.argv.includes('--types')) buildTypes(ROOT);
