import { spawn, spawnSync } from 'node:child_process';
import { accessSync, constants, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { UserError } from '@saltern/data';
import { requireProgram } from './programs.ts';

export const OUTPUT_LIMIT_BYTES = 32 * 1024 * 1024;
const PIPES_MADE_AT_ONCE = 16;

export interface Pipe {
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

function makePipes(folder: string): Pipe[] {
  const paths = Array.from({ length: PIPES_MADE_AT_ONCE }, (_, index) => join(folder, String(index)));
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
    return openSync(path, 'r');
  });
}

/** Collects the beginning of an output, and reads on past the limit so that the command never blocks. */
export class Capture {
  readonly ended: Promise<void>;
  readonly #stream: Readable;
  readonly #chunks: Buffer[] = [];
  #size = 0;

  constructor(stream: Readable) {
    this.#stream = stream;
    this.ended = new Promise((resolve) => stream.once('close', resolve).once('error', resolve));
    stream.on('data', (chunk: Buffer) => {
      if (this.#size < OUTPUT_LIMIT_BYTES) this.#chunks.push(chunk);
      this.#size += chunk.length;
    });
  }

  get truncated(): boolean {
    return this.#size > OUTPUT_LIMIT_BYTES;
  }

  /** Stops reading. A daemon that still holds the other end gets a drain, since a closed pipe would kill it. */
  finish(encoding = 'utf-8'): string {
    if (!this.#stream.destroyed && !this.#stream.readableEnded) {
      const drain = spawn('cat', { stdio: [this.#stream, 'ignore', 'ignore'], detached: true, cwd: '/' });
      drain.on('error', () => {}).unref();
    }
    this.#stream.destroy();
    const bytes = Buffer.concat(this.#chunks, Math.min(this.#size, OUTPUT_LIMIT_BYTES));
    // To TextDecoder, `latin1` is Windows-1252, from which the bytes cannot be had back.
    if (encoding === 'latin1') return bytes.toString(encoding);
    return new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes);
  }
}
