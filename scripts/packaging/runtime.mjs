// Lays out what all three formats hold: Saltern, its native libraries and Node.
import { createHash } from 'node:crypto';
import { chmodSync, copyFileSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readBinary, runtimeFiles, withoutCondaPrefix } from './product.mjs';
import { isBinary, outputOf, REPOSITORY, Refusal, write } from './tools.mjs';

/** npm installs only this machine's build of the database driver. */
async function fetchLocked(library, into, scratch) {
  const { packages } = JSON.parse(readFileSync(join(REPOSITORY, 'package-lock.json'), 'utf8'));
  const { version, integrity } = packages[`node_modules/${library}`];
  const name = await outputOf('npm', ['pack', '--loglevel=error', `${library}@${version}`], { cwd: scratch });
  const archive = join(scratch, name.trim());
  if (`sha512-${createHash('sha512').update(readFileSync(archive)).digest('base64')}` !== integrity)
    throw new Refusal(`The registry's ${library} ${version} is not the one that package-lock.json names`);
  mkdirSync(into, { recursive: true });
  await outputOf('tar', ['-xzf', archive, '-C', into, '--strip-components=1']);
}

/** A folder that looks like an installation by npm, for the wanted architecture. */
async function prepareSource({ scratch, dist, manifest, version, architecture }) {
  const source = join(scratch, 'source');
  const { name, description, license, type } = manifest;
  write(join(source, 'package.json'), `${JSON.stringify({ name, version, description, license, type }, null, 2)}\n`);
  mkdirSync(join(source, 'node_modules'));
  for (const path of ['LICENSE', 'node_modules/zeromq', 'node_modules/libsql'])
    symlinkSync(join(REPOSITORY, path), join(source, path));
  const driver = `@libsql/linux-${architecture}-gnu`;
  if (!existsSync(join(REPOSITORY, 'node_modules', driver)))
    await fetchLocked(driver, join(source, 'node_modules', driver), scratch);
  if (!dist)
    await outputOf(process.execPath, ['scripts/build.mjs', '--for-package', join(source, 'dist')], { cwd: REPOSITORY });
  else if (existsSync(join(dist, 'console'))) symlinkSync(dist, join(source, 'dist'));
  else throw new Refusal(`${dist} is not a whole build. Run npm run build, or leave out --dist.`);
  return source;
}

async function prepareBinary(path, { node, architecture, strip }) {
  const found = readBinary(path).architecture;
  if (found !== architecture) throw new Refusal(`${path} is for ${found}, not ${architecture}`);
  await outputOf(strip, ['--strip-unneeded', path]);
  const portable = withoutCondaPrefix(path, node);
  if (portable) write(path, portable);
}

function stampVersion(path, version) {
  write(path, readFileSync(path, 'utf8').replace(/^(globalThis\.salternVersion = ).*/m, `$1'${version}';`));
}

/** Only a runtime for this machine can be tried. */
async function tryOut({ root, version }) {
  const run = (program, ...args) => outputOf(join(root, program), args, { cwd: root, env: { PATH: '/usr/bin:/bin' } });
  await run(
    'node/bin/node',
    '-e',
    "require('zeromq').curveKeyPair(); new (require('libsql'))(':memory:').exec('select 1')",
  );
  const reported = await run('bin/saltern', '--version');
  if (!reported.startsWith(`saltern ${version} `))
    throw new Refusal(`The build reports ${reported.trim()}, not ${version}`);
}

export async function stageRuntime(job) {
  const files = runtimeFiles({ root: await prepareSource(job), node: job.node }, 'whole');
  for (const { source, path, mode } of files) {
    const target = join(job.root, path);
    mkdirSync(dirname(target), { recursive: true });
    copyFileSync(source, target);
    chmodSync(target, mode);
    if (isBinary(path)) await prepareBinary(target, job);
    if (path.startsWith('dist/bin/salt')) stampVersion(target, job.version);
  }
  if (job.architecture === process.arch) await tryOut(job);
}
