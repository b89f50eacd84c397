import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { UserError } from '@saltern/values';
import { failureToRun, gitEnvironment } from './run-git.ts';

export interface GitObject {
  readonly id: string;
  readonly size: number;
  /** It must be read to its end. */
  readonly content: AsyncIterable<Buffer>;
}

const IDLE_MS = 2000;
const NEWLINE = 0x0a;

/** One `git cat-file --batch`, which gives objects as they are stored: no attribute, filter or hook has a say. */
class Batch {
  readonly #child: ChildProcess;
  readonly #output: Socket;
  readonly #chunks: AsyncIterator<Buffer>;
  #unread: Buffer = Buffer.alloc(0);
  #failure?: UserError;

  constructor(private readonly repository: string) {
    this.#child = spawn('git', ['cat-file', '--batch'], {
      env: gitEnvironment(repository),
      stdio: ['pipe', 'pipe', 'ignore'],
      cwd: '/',
      detached: true,
    });
    this.#child.on('error', (error) => {
      this.#failure = failureToRun(error);
    });
    // Its end shows where its output is read. It ends by itself with this process.
    this.#child.stdin?.on('error', () => {});
    this.#child.unref();
    this.#output = this.#child.stdout as Socket;
    this.#chunks = this.#output[Symbol.asyncIterator]();
  }

  async read<T>(name: string, take: (object: GitObject) => Promise<T>): Promise<T | undefined> {
    this.#output.ref();
    this.#child.stdin?.write(`${name}\n`);
    const [, id, size] = /^([0-9a-f]{40}) \w+ (\d+)$/.exec(await this.#line()) ?? [];
    let taken: T | undefined;
    if (id !== undefined) {
      taken = await take({ id, size: Number(size), content: this.#bytes(Number(size)) });
      await this.#line();
    }
    this.#output.unref();
    return taken;
  }

  end(): void {
    this.#child.stdin?.destroy();
    this.#output.destroy();
  }

  async #line(): Promise<string> {
    while (!this.#unread.includes(NEWLINE)) this.#unread = Buffer.concat([this.#unread, await this.#more()]);
    const line = this.#unread.subarray(0, this.#unread.indexOf(NEWLINE));
    this.#unread = this.#unread.subarray(line.length + 1);
    return line.toString();
  }

  async *#bytes(count: number): AsyncGenerator<Buffer> {
    for (let left = count; left > 0; ) {
      if (this.#unread.length === 0) this.#unread = await this.#more();
      const chunk = this.#unread.subarray(0, left);
      this.#unread = this.#unread.subarray(chunk.length);
      left -= chunk.length;
      yield chunk;
    }
  }

  async #more(): Promise<Buffer> {
    const { done, value } = await this.#chunks.next();
    if (!done) return value;
    const hint = 'If it is damaged, remove it, and it is fetched anew.';
    throw this.#failure ?? new UserError(`git could not read ${this.repository}`, { hint });
  }
}

/** Reads a repository's objects one after another, through a process that stays only while it is being asked. */
export class ObjectReader {
  #batch?: Batch;
  #last: Promise<unknown> = Promise.resolve();
  #idle?: NodeJS.Timeout;

  constructor(private readonly repository: string) {}

  /** `undefined` when there is no such object. The name must be one line, and no outsider's free text. */
  read<T>(name: string, take: (object: GitObject) => Promise<T>): Promise<T | undefined> {
    const result = this.#last.then(async () => {
      clearTimeout(this.#idle);
      this.#batch ??= new Batch(this.repository);
      const taken = await this.#batch.read(name, take);
      this.#idle = setTimeout(() => this.#end(), IDLE_MS).unref();
      return taken;
    });
    this.#last = result.catch(() => this.#end());
    return result;
  }

  #end(): void {
    this.#batch?.end();
    this.#batch = undefined;
  }
}
