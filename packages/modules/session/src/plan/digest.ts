import { createHash } from 'node:crypto';
import type { ReadContext } from '@saltern/engine';
import { Secret } from '@saltern/host';
import { locate, type Source } from '@saltern/kit';

export const sha256 = (data: string | Uint8Array): string => createHash('sha256').update(data).digest('hex');

export const UNKNOWN = 'unknown';

/** What cannot be read yet may be an earlier state's work. */
export async function orUnknown(read: () => string | undefined | Promise<string | undefined>): Promise<string> {
  try {
    return (await read()) ?? UNKNOWN;
  } catch {
    return UNKNOWN;
  }
}

const isSource = (value: object): value is Source => 'fetch' in value && 'location' in value;

/** The same bytes give the same digest wherever they come from. A download with a checksum is not fetched for it. */
export function digestOfContent(content: Uint8Array | Source): string | Promise<string> {
  if (content instanceof Uint8Array) return sha256(content);
  const { location, checksum } = content;
  return location.kind === 'remote' && checksum
    ? checksum.digest
    : orUnknown(async () => (await content.fetch()).sha256());
}

/** A hash as crypt(3) writes it, whose salt may be new each time. */
const SALTED_HASH = /\$[0-9a-z]{1,4}\$[\w./$=,-]{20,}/g;

/** Takes any data apart into texts, of which two rows are equal if the data means the same. */
export class Leaves {
  readonly texts: string[] = [];
  /** Something was left out: code, a time or a salted hash. */
  isPartial = false;
  readonly sources: Source[] = [];
  readonly #within = new Set<object>();

  /** `reword` is given each text first. */
  constructor(
    private readonly context: ReadContext,
    private readonly reword?: (text: string) => Promise<string>,
  ) {}

  get digest(): string {
    return sha256(JSON.stringify(this.texts));
  }

  async add(value: unknown): Promise<this> {
    if (typeof value === 'string') await this.#addText(value);
    else if (typeof value === 'function' || value instanceof Date) this.isPartial = true;
    else if (typeof value !== 'object' || value === null || value instanceof RegExp || value instanceof URL)
      this.texts.push(`${typeof value} ${String(value)}`);
    else if (value instanceof Secret) await this.#addText(value.reveal());
    else if (value instanceof Uint8Array || isSource(value)) {
      if (!(value instanceof Uint8Array)) this.sources.push(value);
      this.texts.push(await digestOfContent(value));
    } else if (!this.#within.has(value)) {
      this.#within.add(value);
      this.texts.push('(');
      for (const part of this.#partsOf(value)) await this.add(part);
      this.texts.push(')');
      this.#within.delete(value);
    }
    return this;
  }

  #partsOf(value: object): Iterable<unknown> {
    if (Array.isArray(value) || value instanceof Map || value instanceof Set) return value;
    const fields = value as Record<string, unknown>;
    // A file's status has times that even reading changes, and a text file has its bytes twice more.
    if ('inode' in value) return [fields.kind, fields.mode, fields.uid, fields.gid];
    if ('newline' in value && 'lines' in value) return [fields.path, fields.bytes];
    if ('commands' in value && 'accounts' in value) return [];
    return Object.entries(value).filter(([, field]) => field !== undefined);
  }

  async #addText(given: string): Promise<void> {
    const text = this.reword ? await this.reword(given) : given;
    this.texts.push(`string ${text}`);
    // Such as the package or the script that a step fetches when it is applied.
    if (/^salt:\/\/\S+$/.test(text)) this.texts.push(await orUnknown(() => this.#digestInTree(text)));
  }

  async #digestInTree(url: string): Promise<string | undefined> {
    const location = locate(this.context, url);
    return location.kind === 'tree'
      ? (await this.context.files.find(location.saltenv, location.path))?.sha256()
      : undefined;
  }

  /** Blanks the salted hashes, and whatever differs in a second making of the same data, as random bytes do. */
  withoutChance(again: Leaves, mayHoldHashes: boolean): this {
    for (const [index, text] of this.texts.entries()) {
      const steady = text !== again.texts[index] ? '' : mayHoldHashes ? text.replace(SALTED_HASH, '') : text;
      this.isPartial ||= steady !== text;
      this.texts[index] = steady;
    }
    return this;
  }
}
