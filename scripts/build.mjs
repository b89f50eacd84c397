// Builds dist/: one bundle in dist/app, a launcher for each command in dist/bin.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';

const ROOT = resolve(import.meta.dirname, '..');
const DIST = join(ROOT, 'dist');
const COMMANDS = ['saltern', 'salt', 'salt-call', 'salt-master', 'salt-minion', 'salt-key', 'salt-run', 'salt-cp'];

rmSync(DIST, { recursive: true, force: true });
await build({
  entryPoints: { main: join(ROOT, 'packages/cli/src/main.ts') },
  outdir: join(DIST, 'app'),
  outExtension: { '.js': '.cjs' },
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  external: ['zeromq', 'libsql', 'msgpackr-extract'],
  logLevel: 'warning',
});

mkdirSync(join(DIST, 'bin'));
writeFileSync(join(DIST, 'bin/package.json'), '{ "type": "commonjs" }\n');
for (const command of COMMANDS) {
  const launcher = `#!/usr/bin/env node\nrequire('../app/main.cjs').main('${command}');\n`;
  writeFileSync(join(DIST, 'bin', command), launcher, { mode: 0o755 });
}
