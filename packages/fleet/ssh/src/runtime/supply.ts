import { createHash } from 'node:crypto';
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type MasterSettings, SALTERN_VERSION } from '@saltern/config';
import { readIfPresent, writeAtomically } from '@saltern/disk';
import { ownInstallation, type RuntimeFile, runtimeFiles } from '@saltern/installation';
import { sha256OfLargeFile } from '@saltern/tree';
import { obtain, UserError } from '@saltern/values';
import { ownFolder } from '../client/own-files.ts';

export interface Platform {
  /** As `process.arch` names it. */
  readonly architecture: string;
  readonly libc: string;
  readonly tools: readonly string[];
}

/** A runtime that can be sent. */
export interface Runtime {
  /** `runtime-DIGEST`. */
  readonly name: string;
  /** The path of a tar archive with one folder in it. */
  archive(isCompressed: boolean): Promise<string>;
}

const ARCHITECTURES: Record<string, string> = { x86_64: 'x64', aarch64: 'arm64' };
const KEPT_UNUSED_MS = 86_400_000;

/** From what `DESCRIBE_PLATFORM` printed. */
export function platformIn(printed: string): Platform {
  const [system, machine = '', libc = '', ...tools] = /^platform ([\w .-]*)/m.exec(printed)?.[1]?.split(' ') ?? [];
  if (system !== 'Linux')
    throw new UserError(`The host runs ${system || 'an unknown system'}, and only -r works without Linux`);
  return {
    architecture: Object.hasOwn(ARCHITECTURES, machine) ? (ARCHITECTURES[machine] as string) : machine,
    libc,
    tools,
  };
}

const shortDigest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 32);

/** Gives each kind of host its runtime: a tarball from `ssh_packages_dir`, or else this installation's own files. */
export class RuntimeSupply {
  private readonly made = new Map<string, Promise<unknown>>();

  constructor(private readonly settings: MasterSettings) {}

  for({ architecture, libc }: Omit<Platform, 'tools'>): Promise<Runtime> {
    const file = `saltern-${SALTERN_VERSION}-linux-${architecture}${libc === 'musl' ? '-musl' : ''}.tar.gz`;
    const { ssh_packages_dir: folder } = this.settings;
    return this.once(file, async () => {
      if (folder && existsSync(join(folder, file))) return this.ofTarball(join(folder, file));
      if (architecture === process.arch && libc === 'glibc' && process.platform === 'linux') return this.ofOwnFiles();
      throw new UserError(`The host is ${architecture} with ${libc}, and there is no runtime for that`, {
        hint: `Put ${file} from scripts/package into ${folder ?? "a folder, and name that in the setting 'ssh_packages_dir'"}.`,
      });
    });
  }

  async ofTarball(source: string): Promise<Runtime> {
    const name = await this.nameOf([{ source, path: '', mode: 0 }]);
    return { name, archive: async (isCompressed) => (isCompressed ? source : this.uncompressed(name, source)) };
  }

  private async ofOwnFiles(): Promise<Runtime> {
    const installation = ownInstallation();
    const files = runtimeFiles(installation, 'minion');
    const name = await this.nameOf(files);
    const archive = async (isCompressed: boolean): Promise<string> => {
      const path = await this.cached(`${name}.tar.gz`, (archives, to) =>
        archives.writeTarball(files, installation.node, to),
      );
      return isCompressed ? path : this.uncompressed(name, path);
    };
    return { name, archive };
  }

  private uncompressed(name: string, source: string): Promise<string> {
    return this.cached(`${name}.tar`, (archives, to) => archives.uncompress(source, to));
  }

  /** By content, so that all callers of one release share a host's copy. It is read again whenever a file was touched. */
  private async nameOf(files: readonly RuntimeFile[]): Promise<string> {
    const stamps = files.map(({ source, path }) => {
      const { ino, size, ctimeMs } = statSync(source);
      return [source, path, ino, size, ctimeMs];
    });
    const note = join(ownFolder(this.settings), `runtime-${shortDigest(stamps.join())}.name`);
    const known = readIfPresent(note)?.toString();
    if (known) return known;
    const contents: unknown[] = [];
    for (const { source, path, mode } of files) contents.push(path, mode, await sha256OfLargeFile(source));
    const name = `runtime-${shortDigest(contents.join())}`;
    writeAtomically(note, name);
    return name;
  }

  private cached(file: string, write: (archives: typeof import('./archives.ts'), to: string) => Promise<void>) {
    const folder = ownFolder(this.settings);
    const path = join(folder, file);
    return this.once(path, async () => {
      if (existsSync(path)) return path;
      for (const name of readdirSync(folder).filter((other) => other.startsWith('runtime-'))) {
        const madeMs = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
        if (Date.now() - madeMs > KEPT_UNUSED_MS) rmSync(join(folder, name), { force: true });
      }
      await write(await import('./archives.ts'), path);
      return path;
    });
  }

  private once<T>(key: string, make: () => Promise<T>): Promise<T> {
    return obtain(this.made, key, make) as Promise<T>;
  }
}
