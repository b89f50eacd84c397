import { spawn, spawnSync } from 'node:child_process';
import { accessSync, chmodSync, constants, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { UserError } from '@saltern/values';
import { OUTPUT_LIMIT_BYTES } from '../commands.ts';
import { withGap } from '../shortened.ts';
import { requireProgram } from './programs.ts';

const HALF_OF_LIMIT = OUTPUT_LIMIT_BYTES / 2;
/** Each time takes a process, so a run of many commands makes more at once. */
const PIPES_MADE_AT_ONCE = [16, 32, 64];

interface Pipe {
  readonly read: number;
  readonly write: number;
}

/** In memory where possible: input may be a password, and a full disk must not stop the command that would clear it. */
function scratchParent(): string {
  try {
    accessSync('/dev/shm', constants.W_OK);
    return '/dev/shm';
  } catch {
    return tmpdir();
  }
}

function inScratchFolder<T>(work: (folder: string) => T): T {
  const folder = mkdtempSync(join(scratchParent(), 'saltern-'));
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

let batches = 0;

function makePipes(folder: string): Pipe[] {
  const length = PIPES_MADE_AT_ONCE[batches++] ?? Math.max(...PIPES_MADE_AT_ONCE);
  const paths = Array.from({ length }, (_, index) => join(folder, String(index)));
  const made = spawnSync(requireProgram('mkfifo'), paths, { encoding: 'utf8' });
  if (made.status !== 0) throw new UserError(`Cannot make a pipe for a command: ${made.error?.message ?? made.stderr}`);
  return paths.map((path) => ({
    read: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK),
    write: openSync(path, constants.O_WRONLY),
  }));
}

const sparePipes: Pipe[] = [];

/** Node's own "pipes" are sockets, on which a script's `echo >/dev/stderr` fails, and which two outputs cannot share. */
export function openPipe(): Pipe {
  if (sparePipes.length === 0) sparePipes.push(...inScratchFolder(makePipes));
  return sparePipes.pop() as Pipe;
}

/** A nameless file. On a socket, `/dev/stdin` cannot be opened, and bash takes itself for a remote login. */
export function openInput(content: string | Uint8Array): number {
  return inScratchFolder((folder) => {
    const path = join(folder, 'input');
    writeFileSync(path, content);
    // Only who holds the descriptor can reach it, and that may be another user, through /dev/fd.
    chmodSync(path, 0o444);
    return openSync(path, 'r');
  });
}

export type Decoder = (bytes: Buffer) => string;

export async function decoderFor(encoding: string | undefined): Promise<Decoder> {
  if (encoding === undefined || encoding === 'latin1') return (bytes) => bytes.toString(encoding);
  const { default: iconv } = await import('iconv-lite');
  const name: string = encoding.replace(/[-_]sig$/i, '');
  if (!iconv.encodingExists(name)) throw new UserError(`Unknown encoding: ${encoding}`);
  return (bytes) => iconv.decode(bytes, name);
}

/** Collects the beginning and the end of an output, and reads all of it so that the command never blocks. */
export class Capture {
  readonly ended: Promise<void>;
  readonly #stream: Readable;
  readonly #head: Buffer[] = [];
  readonly #tail: Buffer[] = [];
  #size = 0;
  #tailSize = 0;

  constructor(stream: Readable) {
    this.#stream = stream;
    this.ended = new Promise((resolve) => stream.once('close', resolve).once('error', resolve));
    stream.on('data', (chunk: Buffer) => this.#add(chunk));
  }

  #add(chunk: Buffer): void {
    const isHead = this.#size < HALF_OF_LIMIT;
    this.#size += chunk.length;
    (isHead ? this.#head : this.#tail).push(chunk);
    if (!isHead) this.#tailSize += chunk.length;
    while (this.truncated && this.#tailSize > HALF_OF_LIMIT) this.#tailSize -= (this.#tail.shift() as Buffer).length;
  }

  get truncated(): boolean {
    return this.#size > OUTPUT_LIMIT_BYTES;
  }

  /** Stops reading. A daemon that still holds the other end gets a drain, since a closed pipe would kill it. */
  finish(decode: Decoder): string {
    if (!this.#stream.destroyed && !this.#stream.readableEnded) {
      const drain = spawn('cat', { stdio: [this.#stream, 'ignore', 'ignore'], detached: true, cwd: '/' });
      drain.on('error', () => {}).unref();
    }
    this.#stream.destroy();
    if (this.truncated) return withGap(decode(Buffer.concat(this.#head)), decode(Buffer.concat(this.#tail)));
    return decode(Buffer.concat([...this.#head, ...this.#tail]));
  }
}
