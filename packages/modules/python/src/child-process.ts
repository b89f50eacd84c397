import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { type Logger, silentLog } from '@saltern/config';
import { errorCode, messageOf, str, UserError, type Value } from '@saltern/values';
import { decode, encode } from './codec.ts';
import { BOOT_COMMAND, bootInput } from './sources.ts';

const MESSAGES_DESCRIPTOR = 3;
const LONGEST_LAST_WORDS = 16_384;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** Time for Python to write its stack, and for that to arrive. */
const LAST_WORDS_MS = 500;
/** The innermost frame of a user's file in the stack of a crash. Libraries have absolute paths. */
const USERS_FRAME = /^ {2}File "(?!\/|<|_saltern\/|salt\/)(.+)", line (\d+)/m;

export interface Patience {
  readonly leftMs: number;
  /** Completes "Python ..." when the time is up. */
  readonly complaint: string;
}

/** One `python3`, which is sent a message and sends one back. It holds this process up only meanwhile. */
export class PythonProcess {
  /** Resolves, to the reason, when the process has gone. */
  readonly ended: Promise<UserError>;
  isAlive = true;

  private readonly child: ChildProcess;
  private readonly channel: Socket;
  private log: Logger = silentLog;
  private waiting?: { resolve(message: Value[]): void; reject(reason: UserError): void };
  private complaint?: string;
  private lastWords = '';

  constructor(executable: string) {
    // Its own process group, which the closing of the last pipe kills: see child/channel.py.
    this.child = spawn(executable, ['-B', '-X', 'utf8', '-c', BOOT_COMMAND], {
      detached: true,
      stdio: ['pipe', 'ignore', 'pipe', 'pipe', 'pipe'],
    });
    const { child } = this;
    const pipes = (child.stdio ?? []).filter(Boolean) as Socket[];
    for (const pipe of pipes) pipe.on('error', () => {}).unref();
    child.unref();
    child.stdin?.end(bootInput());
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.lastWords = (this.lastWords + text).slice(0, LONGEST_LAST_WORDS);
    });
    this.channel = child.stdio[MESSAGES_DESCRIPTOR] as Socket;
    createInterface({ input: this.channel })
      .on('line', (line) => this.receive(line))
      .on('error', () => {});
    this.ended = this.ending(executable).then((reason) => {
      for (const pipe of pipes) pipe.destroy();
      this.waiting?.reject(reason);
      return reason;
    });
  }

  /** Rejects when the process ends first, and ends it when the time is up. What it logs meanwhile goes to `log`. */
  async exchange(message: Value[], log: Logger, { leftMs, complaint }: Patience): Promise<Value[]> {
    const line = encode(message);
    if (!this.isAlive) throw await this.ended;
    this.log = log;
    const timer = setTimeout(() => void this.stop(complaint), Math.min(Math.max(leftMs, 0), LONGEST_TIMER_MS));
    try {
      return await new Promise((resolve, reject) => {
        this.waiting = { resolve, reject };
        this.channel.write(line);
      });
    } finally {
      clearTimeout(timer);
    }
  }

  async stop(complaint = 'was stopped'): Promise<void> {
    if (this.isAlive) {
      [this.isAlive, this.complaint] = [false, complaint];
      this.child.kill('SIGTERM');
    }
    this.child.ref();
    const timer = setTimeout(() => this.killGroup(), LAST_WORDS_MS);
    await this.ended;
    clearTimeout(timer);
  }

  private receive(line: string): void {
    if (!this.isAlive) return;
    const { waiting } = this;
    try {
      const message = decode(line) as Value[];
      const [kind, level, text = ''] = message;
      if (kind === 'log') this.log[level as keyof Logger](str(text));
      else if (!waiting) void this.stop('spoke out of turn');
      else {
        this.waiting = undefined;
        waiting.resolve(message);
      }
    } catch {
      void this.stop(`wrote to descriptor ${MESSAGES_DESCRIPTOR}, which is Saltern's`);
    }
  }

  private killGroup(): void {
    try {
      if (this.child.pid !== undefined) process.kill(-this.child.pid, 'SIGKILL');
    } catch {
      // Nothing of it is left.
    }
  }

  private async ending(executable: string): Promise<UserError> {
    const { child } = this;
    const outcome = await new Promise<Error | string>((resolve) => {
      child.on('error', resolve);
      child.once('exit', (status, signal) =>
        resolve(signal ? `was ended by ${signal}` : `exited with status ${status}`),
      );
    });
    this.isAlive = false;
    if (outcome instanceof Error) {
      const cause = errorCode(outcome) === 'ENOENT' ? 'it is not installed' : messageOf(outcome);
      return new UserError(`Python files need '${executable}', but ${cause}. 'python_executable' can name another`);
    }
    this.killGroup();
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, child.stderr?.readable ? LAST_WORDS_MS : 0);
      child.stderr?.once('close', () => resolve(clearTimeout(timer)));
    });
    const [, file, line] = USERS_FRAME.exec(this.lastWords) ?? [];
    const words = `Python ${this.complaint ?? outcome}`;
    if (file) return new UserError(`${file}:${line}: ${words}`);
    const lastLine = this.complaint ? '' : this.lastWords.trim().split('\n').at(-1);
    return new UserError(lastLine ? `${words}: ${lastLine}` : words);
  }
}
