import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { messageOf, timerMs, UserError } from '@saltern/values';
import { type Codec, VALUES } from './codec.ts';
import { CHANNEL_DESCRIPTOR, CHANNEL_VARIABLE, FrameReader, framed } from './frames.ts';
import { killProcessTree } from './process-tree.ts';

/** What one side takes from the other, as functions. An argument or a result that is `undefined` arrives as null. */
export type Messages<Table> = { readonly [Name in keyof Table]: (...args: never[]) => unknown };

interface ChildOptions<Notices> {
  /** For a child that is no process of Saltern's own, and so does not call `serveParent`. */
  readonly codec?: Codec;
  /** What the child may say at any time. */
  readonly notices?: Notices;
  /** Its standard input. */
  readonly input?: string;
  /** What it prints as errors goes into `errorOutput`, and not to this process's own. */
  readonly keepsErrors?: boolean;
  /** The descriptor after the channel is a pipe that stays silent, and closes with this process. */
  readonly hasLifeline?: boolean;
  /** In place of killing it at once with all that it has started. */
  kill?(pid: number): void;
}

export interface Timeout {
  readonly ms: number;
  /** The message of the `ChildEndedError`. */
  readonly reason?: string;
}

/** Its message completes "The process ...". It has a `cause` if the process never ran. */
export class ChildEndedError extends UserError {}

/** Any four characters of text, read as a length, are more. */
const MAX_MESSAGE_BYTES = 2 ** 29;
const MAX_ERROR_OUTPUT = 16_384;
/** What the child has forked may hold its pipes open after its end. */
const DRAIN_MS = 500;

/** The commands' launcher defines it. It names the snapshot that a process of Saltern's can start from, if there is one. */
const nodeOptionsFor = (args: readonly string[]): string[] =>
  (globalThis as { salternNodeOptions?: typeof nodeOptionsFor }).salternNodeOptions?.(args) ?? [];

/** A helper process, which takes one call at a time. It keeps this process alive only during a call and while it ends. */
export class Child<Calls extends Messages<Calls>, Notices extends Messages<Notices> = Record<never, never>> {
  readonly process: ChildProcess;
  /** Resolves once the process has gone, and all that it sent has been read. */
  readonly ended: Promise<ChildEndedError>;
  /** False once it has ended, or has been told to. */
  isAlive = true;
  /** The start of what it printed as errors. */
  errorOutput = '';
  /** Why it was killed. */
  killedFor?: string;

  /** Absent when this process is out of descriptors. */
  private readonly channel?: Socket;
  private readonly codec: Codec;
  private waiting?: { resolve(result: never): void; reject(error: Error): void };

  constructor(
    [program = '', ...args]: readonly string[],
    private readonly options: ChildOptions<Notices> = {},
  ) {
    const { codec = VALUES, input, keepsErrors, hasLifeline } = options;
    this.codec = codec;
    const [stdin, stderr] = [input === undefined ? 'ignore' : 'pipe', keepsErrors ? 'pipe' : 'inherit'] as const;
    // In a session of its own, so that Ctrl-C reaches only its parent.
    this.process = spawn(program, program === process.execPath ? [...nodeOptionsFor(args), ...args] : args, {
      detached: true,
      env: options.codec ? process.env : { ...process.env, [CHANNEL_VARIABLE]: '1' },
      stdio: [stdin, 'ignore', stderr, 'pipe', hasLifeline ? 'pipe' : 'ignore'],
    });
    const pipes = (this.process.stdio ?? []).filter(Boolean) as Socket[];
    // What cannot be sent was for a process that has ended, which `ended` tells.
    for (const pipe of pipes) pipe.on('error', () => {}).unref();
    this.process.unref();
    this.process.stdin?.end(input);
    this.process.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.errorOutput = (this.errorOutput + text).slice(0, MAX_ERROR_OUTPUT);
    });
    const frames = new FrameReader(MAX_MESSAGE_BYTES);
    this.channel = this.process.stdio?.[CHANNEL_DESCRIPTOR] as Socket | undefined;
    this.channel?.on('data', (chunk: Buffer) => {
      try {
        for (const frame of frames.take(chunk)) if (this.killedFor === undefined) this.receive(codec.decode(frame));
      } catch {
        void this.kill(`wrote to descriptor ${CHANNEL_DESCRIPTOR}, which is Saltern's`);
      }
    });
    this.ended = this.ending().then((error) => {
      for (const pipe of pipes) pipe.destroy();
      this.waiting?.reject(error);
      return error;
    });
  }

  /** Where a program says why it ends. */
  lastErrorLine(): string {
    return this.errorOutput.trim().split('\n').at(-1) ?? '';
  }

  /** Rejects with a `ChildEndedError` when the process ends first or is killed for its timeout, and with its fault. */
  async call<Name extends keyof Calls>(
    name: Name,
    args: Parameters<Calls[Name]>,
    timeout?: Timeout,
  ): Promise<Awaited<ReturnType<Calls[Name]>>> {
    if (!this.isAlive) throw await this.ended;
    if (this.waiting) throw new Error('A child takes one call at a time');
    this.notify(name, args);
    this.process.ref();
    const expire = ({ ms, reason = `took more than ${ms / 1000} seconds` }: Timeout): void => void this.kill(reason);
    const timer = timeout && setTimeout(expire, timerMs(Math.max(timeout.ms, 0)), timeout);
    try {
      return await new Promise<never>((resolve, reject) => {
        this.waiting = { resolve, reject };
      });
    } finally {
      clearTimeout(timer);
      if (this.isAlive) this.process.unref();
    }
  }

  /** For a message that the child does not answer. */
  notify<Name extends keyof Calls>(name: Name, args: Parameters<Calls[Name]>): void {
    this.channel?.write(framed(this.codec.encode([name, ...args])));
  }

  /** Closes the channel, at which it ends by itself and can leave its code cache. It is killed if it takes too long. */
  close(withinMs?: number): void {
    this.isAlive = false;
    this.channel?.destroy();
    this.process.ref();
    if (withinMs !== undefined) setTimeout(() => this.kill(), timerMs(withinMs)).unref();
  }

  kill(reason = 'was stopped'): Promise<ChildEndedError> {
    const { pid, exitCode, signalCode } = this.process;
    this.isAlive = false;
    this.process.ref();
    // The id of one that has ended may already be another's.
    if (pid !== undefined && exitCode === null && signalCode === null && this.killedFor === undefined) {
      this.killedFor = reason;
      (this.options.kill ?? killProcessTree)(pid);
    }
    return this.ended;
  }

  private receive([name, ...args]: unknown[]): void {
    const { waiting, options } = this;
    if (name !== 'reply' && name !== 'fault') (options.notices as Notices)[name as keyof Notices](...(args as never[]));
    else if (!waiting) void this.kill('spoke out of turn');
    else {
      this.waiting = undefined;
      if (name === 'reply') waiting.resolve(args[0] as never);
      else waiting.reject(new UserError(String(args[0])));
    }
  }

  private ending(): Promise<ChildEndedError> {
    return new Promise((resolve) => {
      this.process.on('error', (cause) => {
        this.isAlive = false;
        resolve(new ChildEndedError(`could not run: ${messageOf(cause)}`, { cause }));
      });
      this.process.once('exit', (status, signal) => {
        this.isAlive = false;
        const how = signal ? `was ended by ${signal}` : `exited with status ${status}`;
        const end = (): void => {
          clearTimeout(timer);
          resolve(new ChildEndedError(this.killedFor ?? how));
        };
        // After a stall, what has come meanwhile is read first.
        const timer = setTimeout(() => setImmediate(end), DRAIN_MS);
        this.process.once('close', end);
      });
    });
  }
}
