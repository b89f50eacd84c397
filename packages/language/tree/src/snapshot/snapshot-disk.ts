import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { TreeSettings } from '@saltern/config';
import { UserError } from '@saltern/values';
import { sha256OfFile, withRegularFile } from '../digest.ts';
import { type Disk, type Kind, type Resolved, unlessAbsent } from '../disk.ts';
import type { TreeFile } from '../file-tree.ts';
import { type SnapshotArchive, sha256Of } from './archive.ts';
import { SnapshotLostError } from './lost.ts';
import { type Manifest, stampOf } from './manifest.ts';

/** A file that takes several requests to send is decrypted once for them, for as long as there is memory to spare. */
const SENT_IN_PIECES_BYTES = 256 * 1024;
const decrypted = new Map<string, WeakRef<Buffer>>();
const MOST_DECRYPTED = 1000;
const NO_COPY = 'this master has no copy of it';
const TOO_LARGE = 'was too large for a copy';

/** The disk as a snapshot has it, for one request or render. What it did not see is absent. */
export class SnapshotDisk implements Disk {
  /** Also when whoever read the file has caught the error. */
  lost?: SnapshotLostError;

  constructor(
    private readonly manifest: Manifest,
    private readonly archive: SnapshotArchive,
  ) {}

  /** Settings with which roots and pillar files are read from this disk. */
  over<Settings extends TreeSettings>(settings: Settings): Settings {
    return { ...settings, file_roots: this.manifest.fileRoots, pillar_roots: this.manifest.pillarRoots, disk: this };
  }

  resolve(path: string): Resolved | undefined {
    return this.#lookUp(this.manifest.resolved, path);
  }

  kindOf(folder: string, name: string): Kind | undefined {
    return this.children(folder).get(name);
  }

  children(folder: string): ReadonlyMap<string, Kind> {
    return this.#lookUp(this.manifest.folders, folder) ?? new Map();
  }

  linkTarget(path: string): string {
    return this.#lookUp(this.manifest.links, path) ?? '';
  }

  file(path: string): TreeFile {
    const { size, mode, sha256, stamp } = this.#lookUp(this.manifest.files, path) ?? this.#lose(path, NO_COPY);
    const isInPlace = (): boolean | undefined =>
      unlessAbsent(() =>
        sha256 ? sha256OfFile(path) === sha256 : stampOf(statSync(path, { bigint: true })) === stamp,
      );
    const inPlace = (): string =>
      isInPlace() ? path : this.#lose(path, sha256 ? 'a function needs it at that path' : TOO_LARGE);
    return {
      size,
      mode,
      get localPath() {
        return inPlace();
      },
      sha256: () => sha256 ?? sha256OfFile(inPlace()),
      keptBytes: sha256 === undefined ? undefined : () => this.#bytes(path, size, sha256),
      origin: { path, stamp },
    };
  }

  #bytes(path: string, size: number, sha256: string): Buffer {
    const bytes = decrypted.get(sha256)?.deref() ?? this.archive.copy(sha256) ?? this.#fromRoots(path, size, sha256);
    if (decrypted.size >= MOST_DECRYPTED) decrypted.clear();
    if (size > SENT_IN_PIECES_BYTES) decrypted.set(sha256, new WeakRef(bytes));
    return bytes;
  }

  #fromRoots(path: string, size: number, sha256: string): Buffer {
    const read = () =>
      withRegularFile(path, (descriptor, status) => Number(status.size) === size && readFileSync(descriptor));
    const bytes = unlessAbsent(read);
    return bytes && sha256Of(bytes) === sha256 ? bytes : this.#lose(path, NO_COPY);
  }

  #lookUp<T>(facts: ReadonlyMap<string, T>, path: string): T | undefined {
    const key = resolve(path);
    const fault = this.manifest.faults.get(key);
    if (fault !== undefined) throw new UserError(fault);
    return facts.get(key);
  }

  #lose(path: string, why: string): never {
    this.lost = new SnapshotLostError(`${path} has changed, and ${why}`);
    throw this.lost;
  }
}
