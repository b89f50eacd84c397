// npm runs this after `npm ci`, before `npm pack`, and in its own clone when it installs from a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';

const ROOT = resolve(import.meta.dirname, '../..');
const run = (program, args) => execFileSync(program, args, { cwd: ROOT, stdio: ['ignore', 2, 2] });

// Under `npm install -g` the clone's own install inherits `-g`, and so leaves the clone without its build tools.
if (!existsSync(join(ROOT, 'node_modules/rolldown'))) {
  run('npm', ['ci', '--global=false', '--prefix=.', '--include=dev', '--ignore-scripts', '--install-links=false']);
}
run(process.execPath, ['scripts/build.mjs', '--types']);
