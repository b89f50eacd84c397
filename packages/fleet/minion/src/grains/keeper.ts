import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pack } from '@saltern/codecs';
import type { Logger, MinionSettings } from '@saltern/config';
import { makePrivateFolder, packStored, readIfPresent, unpackStored, withLock, writeAtomically } from '@saltern/disk';
import type { GrainsSource } from '@saltern/runtime';
import { compileGlobOrRegex } from '@saltern/text';
import { clone, equals, type Mapping, str } from '@saltern/values';
import { parseGrainsFile, writeGrainsFile } from './file.ts';

/** The grains that do not come from the grains file. They are looked up again only at a refresh. */
export interface BaseGrains {
  /** Core grains, and those of the user's own modules. */
  readonly machine: Mapping;
  readonly configured: Mapping;
  /** Names the refresh that they date from. */
  readonly stamp: string;
}

interface GrainsKeeperOptions {
  readonly settings: MinionSettings;
  readonly log: Logger;
  collect(isRefresh: boolean): Promise<Omit<BaseGrains, 'stamp'>>;
  /** What the daemon has collected, for the process of one of its jobs. */
  readonly base?: BaseGrains;
  /** Gives the master these grains. Absent without a master. */
  readonly publish?: (grains: Mapping) => Promise<void>;
  /** Its own look at the machine and the config may be newer than the daemon's. */
  readonly isBesideDaemon?: boolean;
  readonly onUnpublished?: (error: unknown) => void;
}

const EMPTY = Buffer.alloc(0);
const bytesOf = (file: string): Buffer => (existsSync(file) && readIfPresent(file)) || EMPTY;

interface Reading {
  readonly base: BaseGrains;
  readonly fileBytes: Buffer;
  readonly overrideBytes: Buffer;
  readonly fromFile: Mapping;
  readonly overrides: Mapping;
  readonly grains: Mapping;
}

/**
 * The one owner of a minion's grains in a process. The disk is the truth: every read checks it, and every change and
 * every message to the master is made under a lock that all of the minion's processes share, so they arrive in order.
 */
export class GrainsKeeper implements GrainsSource {
  readonly file: string;
  private readonly lock: string;
  private readonly stampFile: string;
  /**
   * The config's grains win over the file's, which would silently undo a `grains.append` to one of them. So this file
   * lists those that were changed since, each with the configured value; editing that value puts the config back on top.
   */
  private readonly overridesFile: string;
  private collecting?: { stamp: string; base: Promise<BaseGrains> };
  private last?: Reading;
  private published?: Mapping;

  constructor(private readonly options: GrainsKeeperOptions) {
    const { settings, base } = options;
    this.file = join(settings.config_dir, 'grains');
    this.lock = join(settings.sock_dir, 'grains.lock');
    this.stampFile = join(settings.sock_dir, 'grains.refreshed');
    this.overridesFile = join(settings.data_dir, 'grain-overrides');
    this.collecting = base && { stamp: base.stamp, base: Promise.resolve(base) };
  }

  async current(): Promise<Mapping> {
    return (await this.read()).grains;
  }

  base(): Promise<BaseGrains> {
    const stamp = bytesOf(this.stampFile).toString();
    if (this.collecting?.stamp !== stamp) {
      const base = this.options.collect(this.collecting !== undefined).then((collected) => ({ ...collected, stamp }));
      this.collecting = { stamp, base };
      base.catch(() => {
        this.collecting = { stamp: 'failed', base };
      });
    }
    return this.collecting.base;
  }

  readonly change: GrainsSource['change'] = (decide) =>
    withLock(this.lock, async () => {
      const { base, grains, fileBytes, ...before } = await this.read();
      const changes = decide(clone(grains));
      if (changes.size === 0) return;
      const [fromFile, overrides] = [new Map(before.fromFile), new Map(before.overrides)];
      for (const [name, value] of changes) {
        if (value === undefined) fromFile.delete(name);
        else fromFile.set(name, value);
        const configured = base.configured.get(name);
        if (configured !== undefined) overrides.set(name, configured);
      }
      await writeGrainsFile(this.file, fileBytes, fromFile, this.options.log);
      if (!equals(overrides, before.overrides)) {
        makePrivateFolder(this.options.settings.data_dir);
        writeAtomically(this.overridesFile, packStored(overrides));
      }
      await this.send().catch(this.options.onUnpublished);
    });

  async refresh(): Promise<void> {
    await withLock(this.lock, () => writeAtomically(this.stampFile, randomUUID(), { durable: false }));
    await this.sync();
  }

  /** Resolves once the master has the current grains. A new session cannot know what it has, and says `again`. */
  async sync(again = false): Promise<void> {
    if (again) this.published = undefined;
    if (this.options.publish && this.published !== (await this.current())) await withLock(this.lock, () => this.send());
  }

  /** Has the daemon look again too, or it and the master would disagree. The stamp says what was seen, so once is enough. */
  private async shareWhatWasSeen(): Promise<void> {
    const { machine, configured, stamp: old } = await this.base();
    const stamp = createHash('sha256')
      .update(pack([new Map(machine).set('pid', null), configured]))
      .digest('hex');
    if (stamp === old) return;
    writeAtomically(this.stampFile, stamp, { durable: false });
    this.collecting = { stamp, base: Promise.resolve({ machine, configured, stamp }) };
  }

  private async send(): Promise<void> {
    const { publish, isBesideDaemon } = this.options;
    if (publish && isBesideDaemon && !this.published) await this.shareWhatWasSeen();
    const grains = await this.current();
    if (grains === this.published) return;
    await this.options.publish?.(grains);
    this.published = grains;
  }

  private async read(): Promise<Reading> {
    const base = await this.base();
    const [fileBytes, overrideBytes] = [bytesOf(this.file), bytesOf(this.overridesFile)];
    const { last } = this;
    if (last?.base === base && last.fileBytes.equals(fileBytes) && last.overrideBytes.equals(overrideBytes))
      return last;

    const fromFile = fileBytes.length > 0 ? parseGrainsFile(fileBytes, this.file) : new Map();
    const overrides =
      overrideBytes.length > 0 ? (unpackStored(overrideBytes, this.overridesFile) as Mapping) : new Map();
    const standing = [...base.configured].filter(
      ([name, value]) => !(overrides.has(name) && equals(overrides.get(name), value)),
    );
    const blacklist = this.options.settings.grains_blacklist.map((pattern) => compileGlobOrRegex(pattern));
    const found = [...base.machine, ...fromFile].filter(([name]) => !blacklist.some((fits) => fits(str(name))));
    const grains = new Map([...found, ...standing]);
    this.last = { base, fileBytes, overrideBytes, fromFile, overrides, grains };
    return this.last;
  }
}
