// What the steps of packaging share.
import { execFile, execFileSync } from 'node:child_process';
import { existsSync, lstatSync, lutimesSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';

export const REPOSITORY = resolve(import.meta.dirname, '../..');

/** What each package manager calls Node's architectures. */
export const ARCHITECTURES = { x64: { deb: 'amd64', rpm: 'x86_64' }, arm64: { deb: 'arm64', rpm: 'aarch64' } };

const DEBIAN_PACKAGES = {
  'apt-ftparchive': 'apt-utils',
  'dpkg-deb': 'dpkg',
  rpmbuild: 'rpm',
  createrepo_c: 'createrepo-c',
  readelf: 'binutils',
  strip: 'binutils',
  sha256sum: 'coreutils',
  'aarch64-linux-gnu-strip': 'binutils-aarch64-linux-gnu',
  'x86_64-linux-gnu-strip': 'binutils-x86-64-linux-gnu',
};

/** Shown without a stack trace. */
export class Refusal extends Error {}

export function requireTools(tools) {
  const missing = tools.filter((tool) => !process.env.PATH.split(':').some((dir) => existsSync(join(dir, tool))));
  if (missing.length === 0) return;
  const packages = new Set(missing.map((tool) => DEBIAN_PACKAGES[tool] ?? tool));
  throw new Refusal(`Not on PATH: ${missing.join(', ')}. On Debian: apt-get install ${[...packages].join(' ')}`);
}

export const outputOf = async (program, args, options) =>
  (await promisify(execFile)(program, args, { maxBuffer: 64 * 1024 * 1024, ...options })).stdout;

/** In seconds. Every file and header of a package has this time. */
export function commitTime() {
  const ofGit = () => execFileSync('git', ['log', '-1', '--format=%ct'], { cwd: REPOSITORY, stdio: 'pipe' });
  try {
    const time = Number(process.env.SOURCE_DATE_EPOCH || ofGit());
    if (Number.isInteger(time)) return time;
  } catch {
    // No git, or no clone.
  }
  throw new Refusal('The time of the commit is not known. Build in a git clone, or set SOURCE_DATE_EPOCH to seconds.');
}

export function write(path, content, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
}

/** The regular files, as sorted paths from the folder. */
export const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => lstatSync(join(folder, name)).isFile())
    .sort();

export function setTimes(path, time) {
  if (lstatSync(path).isDirectory()) for (const name of readdirSync(path)) setTimes(join(path, name), time);
  lutimesSync(path, time, time);
}

export const isBinary = (path) => /^node\/(bin|lib)\/|\.node$/.test(path);
