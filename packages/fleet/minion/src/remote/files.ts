import { createHash, randomBytes } from 'node:crypto';
import { closeSync, fsyncSync, openSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { FileFacts } from '@saltern/bus';
import { makePrivateFolder } from '@saltern/disk';
import { type Blame, type FileTree, sha256OfCopy, type TreeFile, type TreeListing } from '@saltern/tree';
import { DAY_MS, obtain, UserError } from '@saltern/values';
import type { MasterLink } from './link.ts';

const TRIES_AGAINST_AN_EDIT = 3;
const KEPT_UNUSED_MS = 4 * DAY_MS;

/** What may be cached in `sock_dir`, which is usually in memory, while `cachedir` is full or read-only. */
const MOST_BYTES_IN_MEMORY = 2 ** 20;

/** Files are named by their SHA-256, so a cached one is never stale and no name from the master becomes a path. */
const cacheFolderIn = (folder: string): string => join(folder, 'saltern-files');

/** A copy that cannot be read is as good as none, too. */
function isIntact(path: string, { sha256 }: FileFacts): boolean {
  try {
    return sha256OfCopy(path) === sha256;
  } catch {
    return false;
  }
}

/** The master's file roots, as one job sees them. */
export class RemoteFiles implements FileTree {
  private readonly found = new Map<string, Promise<TreeFile | undefined>>();
  private readonly listings = new Map<string, Promise<TreeListing>>();
  private readonly listedFacts = new Map<string, FileFacts>();
  private readonly pruned = new Set<string>();
  private names?: Promise<readonly string[]>;

  constructor(
    private readonly link: MasterLink,
    private readonly folders: { readonly cachedir: string; readonly sock_dir: string },
    private readonly jid?: string,
  ) {}

  environments(): Promise<readonly string[]> {
    this.names ??= this.link.request('environments', { jid: this.jid }).then(({ names }) => names);
    return this.names;
  }

  list(saltenv: string, folder?: string): Promise<TreeListing> {
    return obtain(this.listings, `${saltenv}\0${folder ?? ''}`, async () => {
      const { facts, ...listing } = await this.link.request('list', { saltenv, folder, jid: this.jid });
      for (const [path, fact] of facts) this.listedFacts.set(`${saltenv}\0${path}`, fact);
      return listing;
    });
  }

  find(saltenv: string, path: string): Promise<TreeFile | undefined> {
    return obtain(this.found, `${saltenv}\0${path}`, () => this.fetch(saltenv, path));
  }

  async blame(saltenv: string, path: string): Promise<Blame | undefined> {
    const { facts, blame } = await this.link.request('find', { saltenv, path, jid: this.jid, wantsBlame: true });
    return facts?.sha256 === (await this.find(saltenv, path))?.sha256() ? blame : undefined;
  }

  private async fetch(saltenv: string, path: string): Promise<TreeFile | undefined> {
    for (let tries = 0; tries < TRIES_AGAINST_AN_EDIT; tries++) {
      const listed = tries === 0 ? this.listedFacts.get(`${saltenv}\0${path}`) : undefined;
      const facts = listed ?? (await this.link.request('find', { saltenv, path, jid: this.jid })).facts;
      if (!facts) return undefined;
      const copyIn = (folder: string) => this.copyIn(cacheFolderIn(folder), saltenv, path, facts);
      const localPath = await copyIn(this.folders.cachedir).catch((error) => {
        // Any failure of the disk: Node's recursive mkdir reports a read-only one as ENOENT.
        if (!error?.syscall || facts.size > MOST_BYTES_IN_MEMORY) throw error;
        return copyIn(this.folders.sock_dir);
      });
      if (localPath) return { localPath, size: facts.size, mode: facts.mode, sha256: () => facts.sha256 };
    }
    throw new UserError(`salt://${path} kept changing on the master while it was being fetched`);
  }

  /** Nothing if the file changed on the way. */
  private async copyIn(folder: string, saltenv: string, path: string, facts: FileFacts): Promise<string | undefined> {
    const localPath = join(folder, facts.sha256);
    const cached = statSync(localPath, { throwIfNoEntry: false });
    if (cached?.size === facts.size && isIntact(localPath, facts)) {
      if (Date.now() - cached.mtimeMs > DAY_MS) await utimes(localPath, new Date(), new Date()).catch(() => {});
      return localPath;
    }
    if (!this.pruned.has(folder)) prune(makePrivateFolder(folder));
    this.pruned.add(folder);
    return (await this.download(saltenv, path, facts, localPath)) ? localPath : undefined;
  }

  private async download(
    saltenv: string,
    path: string,
    { size, sha256 }: FileFacts,
    localPath: string,
  ): Promise<boolean> {
    const temporary = join(dirname(localPath), `${randomBytes(8).toString('hex')}.tmp`);
    const descriptor = openSync(temporary, 'wx', 0o600);
    const hash = createHash('sha256');
    try {
      for (let offset = 0; offset < size; ) {
        const { chunk } = await this.link.request('read', { saltenv, path, offset, jid: this.jid });
        if (chunk.length === 0) return false;
        writeFileSync(descriptor, chunk);
        hash.update(chunk);
        offset += chunk.length;
      }
      if (hash.digest('hex') !== sha256) return false;
      fsyncSync(descriptor);
      renameSync(temporary, localPath);
      return true;
    } finally {
      closeSync(descriptor);
      rmSync(temporary, { force: true });
    }
  }
}

/** Before the cache grows, it drops what no job has used for some days, such as files' earlier versions. */
function prune(folder: string): void {
  for (const name of readdirSync(folder)) {
    const usedMs = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (Date.now() - usedMs > KEPT_UNUSED_MS) rmSync(join(folder, name), { force: true });
  }
}
