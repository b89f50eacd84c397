import { join } from 'node:path';
import { pack, unpack } from '@saltern/codecs';
import type { Context } from '@saltern/engine';
import type { FileAttributes } from '@saltern/host';
import { type Loose, toPlain, UserError } from '@saltern/values';
import { bodyOf, DamagedJournal, FrameWriter, framesOf, KIND, keyIn, newFileKey } from '../journal/frames.ts';
import type { Claim } from './claims.ts';
import type { Mode } from './followed-run.ts';
import { DRIFT_NOTE, driftPlace } from './place.ts';

// What was applied. These are a stored format: see docs/formats.md.

/** How a run left a path. */
export type Left = Required<FileAttributes> & {
  readonly stamp: string;
  /** SHA-256 of a file, under which its bytes are kept unless they are too many. */
  readonly digest?: string;
  /** Of a file whose contents are not claimed. */
  readonly isEmpty?: boolean;
  readonly target?: string;
  readonly names?: readonly string[];
};

/** Without `left`, something else has taken the path, and the claim rests. */
export type KeptClaim = Claim & { left?: Left };

export type KeptSource = { readonly saltenv: string; readonly path: string; readonly digest: string };

/** The arguments with which a state is run again. */
type Given = {
  /** Packed, with slots and sealed tokens as they were written. */
  readonly args: Uint8Array;
  readonly sources?: readonly KeptSource[];
};

export type Entry = {
  readonly key: string;
  readonly id: string;
  readonly name: string;
  readonly module: string;
  readonly fun: string;
  readonly sls?: string;
  readonly saltenv?: string;
  readonly position: number;
  readonly mode?: Mode;
  given: Given;
  /** Those that it had before, which an undo may bring back. */
  earlier?: Given;
  readonly secrets?: readonly string[];
  /** It is checked by these. */
  readonly claims?: readonly KeptClaim[];
  /** It is checked by a preview. With neither, it is kept only for what it watches. */
  readonly isPreviewed?: boolean;
  /** A run left it unmet, as when a later state says otherwise. */
  isOverruled?: boolean;
  /** The keys of the states that set it off, or the names of `lists` of them. */
  readonly watch?: readonly string[];
  readonly onchanges?: readonly string[];
  readonly listen?: readonly string[];
  /** When it was lately repaired. */
  repairsMs?: readonly number[];
};

export type Applied = {
  /** In the order in which they ran. */
  entries: Entry[];
  /** Those above the claimed paths, for when they have to be made again. */
  folders: (readonly [path: string, attributes: FileAttributes])[];
  isObfuscated: boolean;
  lists?: (readonly [name: string, keys: readonly string[]])[];
};

export const LARGEST_KEPT_BYTES = 4 * 2 ** 20;
const MOST_KEPT_BYTES = 64 * 2 ** 20;

export class DamagedBaseline extends UserError {}

/** Encrypted to the minion's key, in the journal's frames. */
export async function writeSealed(context: Context, path: string, bodies: readonly Uint8Array[]): Promise<void> {
  const [frames, parts] = [new FrameWriter(await newFileKey(context.secrets)), [] as Uint8Array[]];
  for (const body of bodies)
    frames.write({ append: (part) => parts.push(part), sync() {}, close() {} }, KIND.record, body);
  context.host.storage.write(path, Buffer.concat(parts));
}

/** Gives the way to each body. */
export async function readSealed(context: Context, path: string): Promise<((index: number) => Buffer) | undefined> {
  const bytes = context.host.storage.read(path);
  if (bytes === undefined) return undefined;
  const file = {
    size: bytes.length,
    readAt: (at: number, length: number) => bytes.subarray(at, at + length),
    close() {},
  };
  const refuse = (cause: unknown): never => {
    if (!(cause instanceof DamagedJournal)) throw cause;
    const message = `The record of what was applied, ${path}, is damaged: ${cause.message}`;
    throw new DamagedBaseline(message, { hint: 'The next state.apply starts a new one.', cause });
  };
  const frames = framesOf(file);
  const frameAt = (index: number) => frames[index] ?? refuse(new DamagedJournal('its end is missing'));
  const key = await keyIn(file, frameAt(0), context.secrets).catch(refuse);
  return (index) => {
    try {
      return bodyOf(file, key, frameAt(index + 1));
    } catch (error) {
      return refuse(error);
    }
  };
}

/** What was applied to a minion, with the bytes of its files and sources. */
export class Baseline {
  readonly applied: Applied;
  readonly #asRead?: Buffer;
  #contents?: Map<string, Uint8Array>;
  readonly #fresh = new Map<string, Uint8Array>();
  #freshBytes = 0;

  constructor(
    private readonly context: Context,
    private readonly bodies?: (index: number) => Buffer,
  ) {
    this.applied = bodies
      ? (toPlain(unpack(bodies(0))) as unknown as Applied)
      : { entries: [], folders: [], isObfuscated: false };
    this.#asRead = bodies?.(0);
  }

  static async read(context: Context): Promise<Baseline> {
    return new Baseline(context, await readSealed(context, driftPlace(context.settings).baseline));
  }

  /** Throws if they are damaged. */
  get contents(): ReadonlyMap<string, Uint8Array> {
    this.#contents ??= this.bodies ? (unpack(this.bodies(1)) as Map<string, Uint8Array>) : new Map();
    return this.#contents;
  }

  bytesOf(digest: string): Buffer | undefined {
    const bytes = this.#fresh.get(digest) ?? this.contents.get(digest);
    return bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  keep(digest: string, bytes: Uint8Array): void {
    if (this.#fresh.has(digest) || this.#freshBytes + bytes.length > MOST_KEPT_BYTES) return;
    this.#fresh.set(digest, bytes);
    this.#freshBytes += bytes.length;
  }

  /** Only if it differs from what was read, which it tells. Call it under the lock. */
  async save(): Promise<boolean> {
    const { context, applied } = this;
    const { storage } = context.host;
    const [record, path] = [pack(applied as Loose), driftPlace(context.settings).baseline];
    if (this.#asRead ? record.equals(this.#asRead) : applied.entries.length === 0) return false;
    const digests = applied.entries.flatMap(({ claims = [], given, earlier }) => [
      ...claims.flatMap(({ left }) => left?.digest ?? []),
      ...[given, earlier].flatMap((one) => one?.sources ?? []).map(({ digest }) => digest),
    ]);
    const contents = new Map<string, Uint8Array>();
    let room = MOST_KEPT_BYTES;
    for (const digest of new Set(digests)) {
      const bytes = this.bytesOf(digest);
      if (bytes === undefined || bytes.length > room) continue;
      contents.set(digest, bytes);
      room -= bytes.length;
    }
    await writeSealed(context, path, [record, pack(contents)]);
    storage.remove(sourcesFolder(context));
    return true;
  }
}

/** Where kept sources lie while states read them. */
export const sourcesFolder = ({ settings }: Context): string => join(settings.cachedir, 'applied-sources');

export function tellDaemon({ host, settings }: Context): void {
  host.storage.write(join(settings.sock_dir, DRIFT_NOTE), '', { durable: false });
}
