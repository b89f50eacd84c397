import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import type { SnapshotPin } from '@saltern/client';
import {
  type FileTree,
  type loadSnapshots,
  type Manifest,
  openRoots,
  type SnapshotArchive,
  SnapshotLostError,
  type SnapshotTaker,
  sha256OfLargeFile,
  type TreeFile,
  unlessAbsent,
} from '@saltern/tree';
import { describeError, UserError } from '@saltern/values';
import type { JobPins } from './job-pins.ts';
import type { TreesParts } from './parts.ts';
import { keepRecent } from './recent.ts';

const MOST_LOADED = 8;
const MOST_DIGESTS = 10_000;

/**
 * The roots and pillar files as each job began with them. In a cluster only a snapshot's manifest is in the store:
 * each master copies the files from its own roots, and a job that needs one which differs there is halted.
 */
export class Snapshots {
  private readonly archive: SnapshotArchive;
  private readonly taker: SnapshotTaker;
  private readonly loaded = new Map<string, Promise<Manifest>>();
  /** Of the files that are too large for a copy, as each job was first served them. */
  private readonly firstDigests = new Map<string, Promise<string | undefined>>();
  private last: Promise<unknown> = Promise.resolve();
  private waiting?: Promise<SnapshotPin>;

  constructor(
    private readonly parts: TreesParts,
    private readonly pins: JobPins,
    private readonly code: Awaited<ReturnType<typeof loadSnapshots>>,
  ) {
    this.archive = new code.SnapshotArchive(parts.settings);
    this.taker = new code.SnapshotTaker(this.archive, parts.settings);
  }

  /** It must be called before the job is stored. */
  async pin(): Promise<SnapshotPin> {
    const pin = await this.take();
    this.parts.cluster.snapshots.share(pin, () => this.archive.exportManifest(pin.id));
    return pin;
  }

  /** From then on it is served without the store, also by the render workers. */
  load(id: string): Promise<Manifest> {
    const loading = this.loaded.get(id) ?? this.read(id);
    loading.catch(() => this.loaded.delete(id));
    return keepRecent(this.loaded, MOST_LOADED, id, loading);
  }

  /** For a further job that goes on with it. */
  async isKept(id: string): Promise<boolean> {
    return this.archive.markUsed(id) || (await this.parts.store.revisions.refsOf(id)) !== undefined;
  }

  async roots(pin: SnapshotPin): Promise<FileTree> {
    const settings = new this.code.SnapshotDisk(await this.load(pin.id), this.archive).over(this.parts.settings);
    const roots = openRoots(settings.file_roots, settings);
    return {
      environments: () => roots.environments(),
      list: (saltenv, folder) => roots.list(saltenv, folder),
      find: async (saltenv, path) => {
        const file = await roots.find(saltenv, path);
        return file?.origin?.stamp ? this.inPlace(file, file.origin, pin) : file;
      },
    };
  }

  removeUnused(inUse: readonly string[], unusedMs: number): Promise<void> {
    return this.inTurn(async () => {
      for (const id of inUse) this.archive.markUsed(id);
      for (const id of this.loaded.keys()) if (!inUse.includes(id)) this.loaded.delete(id);
      await this.archive.removeUnused(unusedMs);
    });
  }

  /** A walk that is under way may have missed an edit, so all who ask meanwhile share the next one. */
  private take(): Promise<SnapshotPin> {
    this.waiting ??= this.inTurn(async () => {
      this.waiting = undefined;
      const takenMs = Date.now();
      return { id: await this.taker.take(), takenMs };
    });
    return this.waiting;
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.last.then(work);
    this.last = done.catch(() => {});
    return done;
  }

  private async read(id: string): Promise<Manifest> {
    const { archive, parts } = this;
    archive.markUsed(id);
    const own = archive.manifest(id);
    if (own) return own;
    const stored = await this.pins.retrying(() => parts.store.revisions.refsOf(id));
    if (stored !== undefined) archive.importManifest(id, Buffer.from(stored, 'base64'));
    const manifest = archive.manifest(id);
    if (!manifest) throw new SnapshotLostError('The snapshot of the roots is gone');
    // A snapshot of this master's own roots copies whatever they share with that one.
    await this.take().catch((error) => {
      if (!(error instanceof UserError)) throw error;
      parts.log.warn(describeError(error));
    });
    return manifest;
  }

  /** A file without a copy is served from the roots, for as long as it is what the job was first served. */
  private async inPlace(
    { size, mode }: TreeFile,
    { path, stamp }: NonNullable<TreeFile['origin']>,
    { id, takenMs }: SnapshotPin,
  ): Promise<TreeFile> {
    const { store, cluster } = this.parts;
    const look = () => unlessAbsent(() => statSync(path, { bigint: true }));
    const key = createHash('sha256').update([id, takenMs, path].join()).digest('hex');
    const digest = look()?.size === BigInt(size) ? await sha256OfLargeFile(path) : undefined;
    const settle = (): Promise<string | undefined> => {
      const now = look();
      const file = {
        digest,
        hasStamp: !!now && this.code.stampOf(now) === stamp,
        isOlder: !!now && now.ctimeMs < takenMs,
      };
      return cluster.snapshots.agreeOnDigest(key, file, () => this.pins.retrying(() => store.revisions.refsOf(key)));
    };
    const first =
      (await this.firstDigests.get(key)?.catch(() => {})) ??
      (await keepRecent(this.firstDigests, MOST_DIGESTS, key, settle()));
    if (digest === undefined || digest !== first)
      throw new SnapshotLostError(`${path} has changed, and was too large for a copy`);
    return { localPath: path, size, mode, sha256: () => digest };
  }
}
