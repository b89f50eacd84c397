// Builds dist/: the commands' bundles and their code caches in app/, a launcher for each command in bin/, and the
// library in lib/. With --types, also the library's declarations in types/. With --quick, only the commands.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { buildConsole } from './build/console.mjs';
import { rawImports } from './build/raw-imports.mjs';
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
/** Large libraries that few commands use. Each gets a file of its own, so that the others need not read it. */
const SET_APART = ['iconv-lite', 'kysely', 'pg', 'pino', 'sucrase', 'tar-stream', 'yauzl', 'yazl'];
const WARM_UP_TIMEOUT_MS = 120_000;

const COMMON = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: 'node',
  target: 'node20',
  external: ['zeromq', 'libsql', 'msgpackr-extract', 'pg-native'],
  logLevel: 'warning',
};

/** Text of one byte a character is quicker to read and takes half the memory. esbuild leaves regexes as written. */
const asAscii = (code) =>
  code.replace(/[^\0-\x7f]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** esbuild puts each module in an object under its path, and V8 is slow to make a thousand objects of different shapes. */
const withOneShape = (code) => code.replace(/\b(__esm|__commonJS)\(\s*\{\s*"([^"]+)"\(/g, '$1({/*$2*/load(');

const setApart = {
  name: 'set-apart',
  setup(bundler) {
    const filter = new RegExp(`^(${SET_APART.join('|')})$`);
    bundler.onResolve({ filter }, ({ path }) => ({ path: `./${path}.cjs`, external: true }));
  },
};

const buildSetApart = (name) =>
  build({
    ...COMMON,
    entryPoints: [name],
    outfile: join(DIST, `app/${name}.cjs`),
    minifyWhitespace: true,
    lineLimit: 160,
  });

/** Gives the bundle's text. */
async function buildBundle(name) {
  const { outputFiles } = await build({
    ...COMMON,
    entryPoints: [`packages/cli/src/${name}.ts`],
    write: false,
    plugins: [setApart, rawImports],
    format: 'cjs',
    // Names stay, for stack traces.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 160,
    // A `vm.Script` has no loader for `import()`.
    supported: { 'dynamic-import': false },
  });
  const wrapped = `(function (module, exports, require, __filename, __dirname) {${withOneShape(asAscii(outputFiles[0].text))}})\n`;
  mkdirSync(join(DIST, 'app'), { recursive: true });
  writeFileSync(join(DIST, `app/${name}.cjs`), wrapped);
  return wrapped;
}

async function buildCommands() {
  const bundles = await Promise.all(['main', 'salt-main', 'minion-main', 'master-main', 'api-main'].map(buildBundle));
  const hash = createHash('sha256').update(bundles.join('')).digest('hex').slice(0, 12);
  const start = readFileSync(join(ROOT, 'scripts/build/start.cjs'), 'utf8');
  writeFileSync(join(DIST, 'app/start.cjs'), start.replace("BUNDLE_HASH = ''", `BUNDLE_HASH = '${hash}'`));

  mkdirSync(join(DIST, 'bin'));
  writeFileSync(join(DIST, 'bin/package.json'), '{ "type": "commonjs" }\n');
  for (const command of COMMANDS) {
    const launcher = `#!/usr/bin/env node\nrequire('../app/start.cjs').start('${command}');\n`;
    writeFileSync(join(DIST, 'bin', command), launcher, { mode: 0o755 });
  }
}

const buildLibrary = () =>
  build({
    ...COMMON,
    entryPoints: ['packages/library/src/index.ts'],
    outdir: join(DIST, 'lib'),
    plugins: [rawImports],
    format: 'esm',
    splitting: true,
    // For the CommonJS libraries in the bundle.
    banner: {
      js: "import { createRequire as requireAt } from 'node:module'; const require = requireAt(import.meta.url);",
    },
  });

/** Without its cache a command is slower and no less right, so a failure here fails no install. */
function warmUp() {
  const script = join(ROOT, 'scripts/build/warm-up.mjs');
  const { status, stderr } = spawnSync(process.execPath, [script], { timeout: WARM_UP_TIMEOUT_MS });
  if (status !== 0) console.warn(`Not all code caches were made, so some commands will start slowly.\n${stderr}`);
}

rmSync(DIST, { recursive: true, force: true });
await Promise.all([buildCommands(), ...SET_APART.map(buildSetApart)]);
if (!process.argv.includes('--quick')) {
  await Promise.all([buildLibrary(), buildConsole(ROOT, join(DIST, 'console'))]);
  warmUp();
}
if (process.argv.includes('--types')) buildTypes(ROOT);
