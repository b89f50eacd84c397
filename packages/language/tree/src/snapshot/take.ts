import { type BigIntStats, readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { SourceSettings } from '../backends.ts';
import { versionOf, withRegularFile } from '../digest.ts';
import { type SnapshotArchive, sha256Of } from './archive.ts';
import { type FileEntry, stampOf } from './manifest.ts';
import { Survey, statusOf, versionOrAbsent } from './survey.ts';

interface CopyLimits {
  readonly fileBytes: number;
  readonly totalBytes: number;
}

const LIMITS: CopyLimits = { fileBytes: 16 * 2 ** 20, totalBytes: 128 * 2 ** 20 };
/** The store is on the same disk. */
const SHARE_OF_FREE_SPACE = 0.1;
const BLOCK_BYTES = 4096;
const TURN_MS = 10;

interface Found {
  readonly path: string;
  readonly size: number;
  readonly mode: number;
  readonly stamp: string;
  readonly version?: string;
}

const modeOf = ({ mode }: BigIntStats): number => Number(mode) & 0o7777;

/** Takes a master's snapshots, one at a time. It reads only the files that were written to since the last. */
export class SnapshotTaker {
  /** By a file's version. */
  #known = new Map<string, { readonly entry: FileEntry; readonly name: string }>();
  #last?: { readonly id: string; readonly versions: Survey['versions'] };
  #turnEndsAt = 0;

  constructor(
    private readonly archive: SnapshotArchive,
    private readonly settings: SourceSettings,
    private readonly limits = LIMITS,
  ) {}

  /** Gives the snapshot's id. */
  async take(): Promise<string> {
    const last = this.#last;
    if (last && (await this.#isUnchanged(last.versions)) && this.archive.markUsed(last.id)) return last.id;
    this.#last = undefined;
    return this.#takeAnew();
  }

  async #isUnchanged(versions: Survey['versions']): Promise<boolean> {
    try {
      for (const [path, version] of versions) {
        if (version === undefined || versionOrAbsent(statusOf(path)) !== version) return false;
        if (this.#isTurnOver()) await nextTurn();
      }
      return true;
    } catch {
      return false;
    }
  }

  /** Pillar's files are copied first, and then the smallest, as far as the limits go. */
  async #takeAnew(): Promise<string> {
    const { archive, limits } = this;
    const survey = new Survey(this.settings);
    const found = [
      ...(await this.#look(survey, survey.pillarFiles())),
      ...(await this.#look(survey, survey.servedFiles())),
    ];
    let [budget, room] = [limits.totalBytes, archive.freeBytes() * SHARE_OF_FREE_SPACE];
    // A copy that is removed must be made again.
    survey.look(archive.copies);
    const [known, names] = [this.#known, archive.copyNames()];
    this.#known = new Map();

    const copy = (path: string): FileEntry =>
      withRegularFile(path, (descriptor, status) => {
        const bytes = readFileSync(descriptor);
        const entry = { size: bytes.length, mode: modeOf(status), sha256: sha256Of(bytes) };
        const [name, version] = [archive.nameOf(entry.sha256), versionOf(status)];
        // Without room for a copy, the digest still tells whether the file in the roots will do.
        if (!names.has(name) && bytes.length <= room) {
          archive.addCopy(name, bytes);
          names.add(name);
          room -= bytes.length + BLOCK_BYTES;
        }
        if (version) this.#known.set(version, { entry, name });
        return entry;
      });

    for (const { path, size, mode, stamp, version = '' } of found) {
      const before = known.get(version);
      let entry: FileEntry | undefined = { size, mode, stamp };
      if (size <= Math.min(limits.fileBytes, budget)) {
        budget -= size;
        const isDone = before !== undefined && (names.has(before.name) || size > room);
        if (isDone) this.#known.set(version, before);
        entry = isDone ? before.entry : survey.attempt(path, () => copy(path));
      }
      if (entry) survey.manifest.files.set(path, entry);
      if (this.#isTurnOver()) await nextTurn();
    }
    const id = archive.addManifest(survey.manifest);
    if (survey.manifest.faults.size === 0) this.#last = { id, versions: survey.versions };
    return id;
  }

  /** The files that are still there, smallest first. */
  async #look(survey: Survey, paths: Iterable<string>): Promise<Found[]> {
    const { folders, faults } = survey.manifest;
    const found: Found[] = [];
    for (const path of paths) {
      const status = survey.look(path);
      if (status)
        found.push({
          path,
          size: Number(status.size),
          mode: modeOf(status),
          stamp: stampOf(status),
          version: survey.versions.get(path),
        });
      else if (!faults.has(path)) folders.get(dirname(path))?.delete(basename(path));
      if (this.#isTurnOver()) await nextTurn();
    }
    return found.sort((left, right) => left.size - right.size);
  }

  /** Sign-ins and returns go on meanwhile. */
  #isTurnOver(): boolean {
    if (performance.now() < this.#turnEndsAt) return false;
    this.#turnEndsAt = performance.now() + TURN_MS;
    return true;
  }
}
