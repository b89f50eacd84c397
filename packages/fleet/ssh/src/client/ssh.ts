import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { MasterSettings } from '@saltern/config';
import { errorCode, messageOf, UserError } from '@saltern/values';
import type { RosterHost } from '../roster/host.ts';
import { sshArguments } from './arguments.ts';
import { WAS_TURNED_AWAY } from './causes.ts';
import { askpassProgram } from './own-files.ts';

const KEPT_CHARACTERS = 65_536;
/** A `ProxyCommand` or a shared connection may hold the pipes open after ssh has gone. */
const DRAIN_MS = 1000;
const LEAVING_MS = 2000;
const RETRIES = 4;

const underWay = new Set<Ssh>();
process.on('exit', () => {
  for (const ssh of underWay) ssh.process.kill();
});

export const appended = (text: string, more: string): string => (text + more).slice(-KEPT_CHARACTERS);

function environmentFor({ passwd, priv_passwd }: RosterHost, settings: MasterSettings): NodeJS.ProcessEnv {
  if (!passwd && !priv_passwd) return process.env;
  return {
    // Before OpenSSH 8.4, ssh asks the program only with a display and no terminal.
    DISPLAY: 'none',
    ...process.env,
    SSH_ASKPASS: askpassProgram(settings),
    SSH_ASKPASS_REQUIRE: 'force',
    SALTERN_SSH_PASSWORD: passwd,
    SALTERN_SSH_PASSPHRASE: priv_passwd,
  };
}

/** One run of the system's ssh. It has no terminal, and so can never wait for an answer from one. */
export class Ssh {
  readonly process: ChildProcessWithoutNullStreams;
  /** Its exit status, once what it printed has been read. */
  readonly ended: Promise<number>;
  /** The end of what it printed as errors. */
  errors = '';
  /** Why it was ended from here. */
  killedFor?: string;

  constructor(host: RosterHost, settings: MasterSettings, command: string, signal?: AbortSignal) {
    const env = environmentFor(host, settings);
    this.process = spawn('ssh', [...sshArguments(host, settings), command], { detached: true, env });
    underWay.add(this);
    signal?.addEventListener('abort', () => this.kill('It did not answer in time'));
    this.ended = new Promise<number>((resolve) => {
      this.process.on('error', (error) => {
        this.killedFor ??= errorCode(error) === 'ENOENT' ? 'There is no ssh on PATH here' : messageOf(error);
        resolve(255);
      });
      this.process.once('exit', (status) => setTimeout(() => setImmediate(resolve, status ?? 255), DRAIN_MS).unref());
      this.process.once('close', (status) => resolve(status ?? 255));
    }).finally(() => underWay.delete(this));
    if (!this.process.stdin) throw new UserError('ssh cannot be started with so many files open. Lower --max-procs');
    this.process.stdin.on('error', () => {});
    this.process.stderr.on('data', (chunk: Buffer) => {
      this.errors = appended(this.errors, chunk.toString());
    });
  }

  kill(reason?: string): void {
    this.killedFor ??= reason;
    this.process.kill();
  }

  /** Lets it end by itself, as others may share its connection. A terminal passes no end of input on. */
  close(hasTerminal = false): void {
    if (hasTerminal) this.kill();
    this.process.stdin.end();
    this.process.stdout.resume();
    underWay.delete(this);
    setTimeout(() => this.kill(), LEAVING_MS).unref();
  }
}

/** Many hosts may lie behind one jump host. Nothing has run when that turns a login away. */
export async function tryingAgain<T>(connect: () => Promise<T>): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await connect();
    } catch (error) {
      if (failures === RETRIES || !WAS_TURNED_AWAY.test(messageOf(error))) throw error;
      await sleep(250 * 2 ** failures * (0.5 + Math.random() / 2));
    }
  }
}
