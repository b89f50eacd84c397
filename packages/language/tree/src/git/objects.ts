import { createHash, randomBytes } from 'node:crypto';
import { statSync, utimesSync } from 'node:fs';
import { open, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { makePrivateFolder } from '@saltern/disk';
import { UserError } from '@saltern/values';
import { perVersion, streamedInto } from '../digest.ts';
import { isVersionControl } from '../tree-paths.ts';
import { type GitObject, ObjectReader } from './object-reader.ts';

export interface GitEntry {
  readonly kind: 'file' | 'executable' | 'link' | 'folder' | 'submodule';
  readonly id: string;
}

type GitFolder = ReadonlyMap<string, GitEntry>;

const ID_BYTES = 20;
const MOST_REMEMBERED_ENTRIES = 200_000;
const LARGEST_IN_MEMORY_BYTES = 64 * 2 ** 20;
const MARK_USED_AFTER_MS = 3_600_000;
const KINDS: Record<string, GitEntry['kind']> = {
  '40000': 'folder',
  '040000': 'folder',
  '100755': 'executable',
  '120000': 'link',
  '160000': 'submodule',
};

/** By repository and name. An object never changes, so nothing here goes stale. */
const remembered = new Map<string, Promise<unknown>>();
let rememberedEntries = 0;

function count(entries: number): void {
  rememberedEntries += entries;
  if (rememberedEntries <= MOST_REMEMBERED_ENTRIES) return;
  remembered.clear();
  rememberedEntries = 0;
}

function whole({ id, size, content }: GitObject): Promise<Buffer> {
  if (size > LARGEST_IN_MEMORY_BYTES) throw new UserError(`The git object ${id} is too large for a folder or a link`);
  return buffer(content);
}

/** Each entry is `MODE NAME\0ID`. Git itself never writes a name that could be taken for a path. */
function parseFolder(bytes: Buffer): GitFolder {
  const entries = new Map<string, GitEntry>();
  for (let at = 0, end = bytes.indexOf(0); end >= 0; at = end + 1 + ID_BYTES, end = bytes.indexOf(0, at)) {
    const [, mode = '', name] = /^(\d+) (?!\.\.?$)([^/]+)$/.exec(bytes.toString('utf8', at, end)) ?? [];
    if (name && !isVersionControl(name))
      entries.set(name, { kind: KINDS[mode] ?? 'file', id: bytes.toString('hex', end + 1, end + 1 + ID_BYTES) });
  }
  count(entries.size);
  return entries;
}

const objectIds = new Map<string, Promise<string>>();

/** What git would call a file with these bytes, which tells a damaged copy from a good one. */
async function objectIdOf(path: string): Promise<string> {
  const status = statSync(path, { bigint: true });
  return perVersion(objectIds, status, () => streamedInto(createHash('sha1').update(`blob ${status.size}\0`), path));
}

/** A mirror's folders, links and files. A file is taken out, into the cache and under its id, when it is first asked for. */
export class GitObjects {
  readonly #reader: ObjectReader;
  readonly #extracting = new Map<string, Promise<unknown>>();

  constructor(
    readonly repository: string,
    private readonly url: string,
    private readonly cacheFolder: string,
  ) {
    this.#reader = new ObjectReader(repository);
  }

  /** The full id of a commit whose id starts so, if there is just one. */
  async commit(prefix: string): Promise<string | undefined> {
    const id = await this.#reader.read(`${prefix}^{commit}`, (object) => whole(object).then(() => object.id));
    // Git prefers a tag of that name.
    return id?.startsWith(prefix.toLowerCase()) ? id : undefined;
  }

  /** A folder, or a commit's top folder. */
  folder(id: string): Promise<GitFolder> {
    return this.#remember(id, `${id}^{tree}`, parseFolder);
  }

  linkTarget(id: string): Promise<string> {
    return this.#remember(`link ${id}`, id, (bytes) => bytes.toString('utf8', 0, 4096));
  }

  async file(id: string): Promise<{ localPath: string; size: number }> {
    const localPath = join(this.cacheFolder, id);
    const cached = statSync(localPath, { throwIfNoEntry: false });
    if (cached && Date.now() - cached.mtimeMs > MARK_USED_AFTER_MS) utimesSync(localPath, new Date(), new Date());
    if (cached && (await objectIdOf(localPath).catch(() => {})) === id) return { localPath, size: cached.size };
    if (!this.#extracting.has(id)) {
      const extraction = this.#extract(id, localPath).finally(() => this.#extracting.delete(id));
      this.#extracting.set(id, extraction);
    }
    await this.#extracting.get(id);
    return { localPath, size: statSync(localPath).size };
  }

  async #extract(id: string, path: string): Promise<void> {
    const temporary = join(makePrivateFolder(this.cacheFolder), `${randomBytes(8).toString('hex')}.tmp`);
    try {
      const handle = await this.#require(id, async ({ content }) => {
        await writeFile(temporary, content, { flag: 'wx', mode: 0o600 });
        return open(temporary);
      });
      await handle.sync().finally(() => handle.close());
      await rename(temporary, path);
    } catch (error) {
      await rm(temporary, { force: true });
      throw error;
    }
  }

  #remember<T>(what: string, name: string, parse: (bytes: Buffer) => T): Promise<T> {
    const key = `${this.repository} ${what}`;
    const known = remembered.get(key);
    if (known) return known as Promise<T>;
    const reading = this.#require(name, whole).then(parse);
    count(1);
    remembered.set(key, reading);
    reading.catch(() => remembered.delete(key));
    return reading;
  }

  async #require<T>(name: string, take: (object: GitObject) => Promise<T>): Promise<T> {
    const taken = await this.#reader.read(name, take);
    if (taken !== undefined) return taken;
    const hint = 'The job began with it, and it could not be fetched here; the log says why.';
    throw new UserError(`The copy of ${this.url} lacks ${name.slice(0, 2 * ID_BYTES)}`, { hint });
  }
}
