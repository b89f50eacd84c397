import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UserError } from '@saltern/values';
import { type Architecture, readBinary } from './elf.ts';
import type { Installation } from './installation.ts';
import { librariesOf } from './node-files.ts';

export interface RuntimeFile {
  /** A regular file on this machine. */
  readonly source: string;
  /** Its place under the runtime's root. */
  readonly path: string;
  readonly mode: number;
}

/** A minion has no use for the console or the master's database driver. */
type RuntimeScope = 'minion' | 'whole';

const file = (source: string, path: string, mode = 0o644): RuntimeFile => ({ source, path, mode });

function filesIn(folder: string, under: string, wanted: RegExp): RuntimeFile[] {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return names
    .filter((name) => wanted.test(name) && statSync(join(folder, name)).isFile())
    .map((name) => file(join(folder, name), `${under}/${name}`));
}

/** Looks where Node would, since npm may have put a library beside the one that needs it, or inside it. */
function findLibrary(library: string, from: string): string | undefined {
  const candidate = join(from, 'node_modules', library);
  if (existsSync(candidate)) return realpathSync(candidate);
  return from === '/' ? undefined : findLibrary(library, dirname(from));
}

function folderOf(library: string, from: string): string {
  const folder = findLibrary(library, from);
  if (!folder) throw new UserError(`The installation in ${from} lacks the library ${library}`);
  return folder;
}

/** `loaded` matches the files that it loads. */
function libraryFiles(library: string, from: string, loaded: RegExp): RuntimeFile[] {
  const wanted = new RegExp(`^(package\\.json|LICENSE[^/]*|${loaded.source})$`);
  return filesIn(folderOf(library, from), `node_modules/${library}`, wanted);
}

/** Of the many builds in the library, its loader takes the one with the highest ABI. */
function zeromqFiles(root: string, architecture: Architecture): RuntimeFile[] {
  const folder = folderOf('zeromq', root);
  const manifest: Record<string, string> = JSON.parse(readFileSync(join(folder, 'build/manifest.json'), 'utf8'));
  const [chosen] = Object.entries(manifest)
    .map(([build, addon]) => ({ ...JSON.parse(build), addon }))
    .filter(({ os, arch, libc }) => os === 'linux' && arch === architecture && libc === 'glibc')
    .sort((one, other) => other.abi - one.abi);
  return [
    file(join(folder, 'build', chosen.addon), `node_modules/zeromq/build/${chosen.addon}`),
    ...libraryFiles('zeromq', root, /build\/manifest\.json|lib\/(index|load-addon|native|util|draft)\.js/),
    ...libraryFiles('cmake-ts', folder, /build\/loader\.js/),
  ];
}

function libsqlFiles(root: string, architecture: Architecture): RuntimeFile[] {
  const folder = folderOf('libsql', root);
  const driver = `@libsql/linux-${architecture}-gnu`;
  return [
    ...libraryFiles('libsql', root, /[\w-]+\.js/),
    ...libraryFiles('@neon-rs/load', folder, /dist\/index\.js/),
    ...libraryFiles('detect-libc', folder, /lib\/[\w-]+\.js/),
    ...libraryFiles(driver, findLibrary(driver, folder) ? folder : root, /index\.node/),
  ];
}

function commandFiles(root: string): RuntimeFile[] {
  const names = readdirSync(join(root, 'dist/bin')).filter((name) => name.startsWith('salt'));
  return names.flatMap((name) => [
    file(join(root, 'dist/bin', name), `dist/bin/${name}`, 0o755),
    file(join(root, 'dist/app/command.sh'), `bin/${name}`, 0o755),
  ]);
}

/**
 * What makes a runtime that works wherever it is unpacked, for the architecture of `node`, sorted by path. Code caches
 * are left out: each host makes its own.
 */
export function runtimeFiles(installation: Pick<Installation, 'root' | 'node'>, scope: RuntimeScope): RuntimeFile[] {
  const { root } = installation;
  const node = realpathSync(installation.node);
  const { architecture } = readBinary(node);
  const own = ['package.json', 'LICENSE', 'dist/THIRD-PARTY-NOTICES.txt', 'dist/bin/package.json'];
  if (existsSync(join(root, 'node/LICENSE'))) own.push('node/LICENSE');
  const files = [
    file(node, 'node/bin/node', 0o755),
    ...[...librariesOf(node)].map(([name, source]) => file(source, `node/lib/${name}`)),
    ...own.map((path) => file(join(root, path), path)),
    ...commandFiles(root),
    ...filesIn(join(root, 'dist/app'), 'dist/app', /\.(pack|[cm]js|sh)$/),
    ...zeromqFiles(root, architecture),
  ];
  if (scope === 'whole')
    files.push(...filesIn(join(root, 'dist/console'), 'dist/console', /./), ...libsqlFiles(root, architecture));
  return files.sort((one, other) => (one.path < other.path ? -1 : 1));
}
