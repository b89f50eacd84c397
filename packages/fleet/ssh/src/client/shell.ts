import { open } from 'node:fs/promises';
import type { MasterSettings } from '@saltern/config';
import { quoteShellWord } from '@saltern/text';
import { timerMs, UserError } from '@saltern/values';
import type { RosterHost } from '../roster/host.ts';
import { causeIn, lastLines } from './causes.ts';
import { appended, Ssh, tryingAgain } from './ssh.ts';

/** Beyond the host's `timeout`, so that ssh has the first word on a connection that fails. */
const GRACE_SECONDS = 10;

/** A script has ended with a failure. The message is the end of what it printed. */
export class ScriptError extends UserError {}

/**
 * The login shell may be any, so it gets only this. `sudo` would take a terminal's input for itself, so it is given
 * pipes; the first `cat` ends only by a signal.
 */
const startOfSh = (mark: string, hasTerminal?: boolean): string =>
  hasTerminal
    ? `/bin/sh -c 'stty raw -echo; echo ${mark} sh; cat | { /bin/sh 2>&1 | cat; kill 0; }'`
    : `/bin/sh -c 'echo ${mark} sh; exec /bin/sh'`;

/**
 * A `/bin/sh` on a host, which reads scripts from ssh's input. A shell reads ahead, so nothing is sent until it has
 * asked for it with a line that starts with `mark`. Whatever else it prints, such as a banner, is passed over.
 */
export class RemoteShell {
  readonly mark = `saltern-${Math.random().toString(36).slice(2)}`;
  readonly ssh: Ssh;
  private printed = '';
  private onPrinted?: () => void;
  private deadline?: NodeJS.Timeout;

  private readonly gather = (chunk: Buffer): void => {
    this.printed = appended(this.printed, chunk.toString());
    this.onPrinted?.();
  };

  private constructor(
    readonly host: RosterHost,
    settings: MasterSettings,
    signal?: AbortSignal,
  ) {
    // With the `LogLevel QUIET` of many a user's config, ssh would not say why it failed.
    const ssh_options = [...(host.ssh_options ?? []), 'LogLevel=INFO'];
    this.ssh = new Ssh({ ...host, ssh_options }, settings, startOfSh(this.mark, host.tty), signal);
    this.ssh.process.stdout.on('data', this.gather);
    this.ssh.process.stderr.on('data', () => this.onPrinted?.());
  }

  static open(host: RosterHost, settings: MasterSettings, signal?: AbortSignal): Promise<RemoteShell> {
    return tryingAgain(async () => {
      const shell = new RemoteShell(host, settings, signal);
      await shell.next('logging in');
      return shell;
    });
  }

  /** From then on the shell is the other user's. */
  async sudo(): Promise<void> {
    const { passwd, sudo_user } = this.host;
    const asking = passwd ? ['-S', '-p', `${this.mark} password\n`] : ['-n'];
    const user = sudo_user ? ['-u', sudo_user] : [];
    const words = ['sudo', ...asking, '-H', ...user, '--', '/bin/sh', '-c', `echo ${this.mark} sh; exec /bin/sh`];
    this.send(`exec ${words.map(quoteShellWord).join(' ')}`);
    for (let asked = 0; (await this.next('waiting for sudo')).word === 'password'; asked++) {
      if (asked > 0) throw new UserError('sudo does not accept the password');
      this.send(passwd as string);
    }
  }

  /** Gives what the script printed. Its variables last, and it may end with `fail MESSAGE`. `doing` gives it a time limit. */
  async run(script: string, doing?: string): Promise<string> {
    this.start(`{\n${script}\n} </dev/null`);
    return this.finish(doing);
  }

  /** Runs `consumer` with a file of this machine as its input. */
  async feed(path: string, consumer: string, doing: string): Promise<void> {
    const file = await open(path);
    try {
      const { size } = await file.stat();
      // Bytes that were left unread would be taken for commands.
      const reader = `(head -c ${size} || kill $$) | (${consumer}; status=$?; cat >/dev/null; exit $status)`;
      this.start(`echo ${this.mark} go; ${reader}`);
      await this.next(doing);
      const bytes = file.createReadStream({ autoClose: false, highWaterMark: 2 ** 20, end: size - 1 });
      bytes.on('error', ({ message }) => this.ssh.kill(message));
      bytes.on('data', () => this.deadline?.refresh()).pipe(this.ssh.process.stdin, { end: false });
      await this.finish(doing);
    } finally {
      await file.close();
    }
  }

  /** The shell has read all of it before any of it runs. */
  send(lines: string): void {
    this.ssh.process.stdin.write(`${lines}\n`);
  }

  /** Leaves what follows on ssh's output to another reader. */
  stopReading(): void {
    this.ssh.process.stdout.off('data', this.gather).pause();
  }

  /** Waits for a shell that is about to end, and gives ssh's status. */
  end(): Promise<number> {
    const timer = setTimeout(() => this.ssh.kill(), GRACE_SECONDS * 1000);
    this.ssh.process.stdout.resume();
    return this.ssh.ended.finally(() => clearTimeout(timer));
  }

  close(): void {
    this.ssh.close(this.host.tty);
  }

  /** The next marked line, and what was printed before it. Rejects with the cause if the connection ends first. */
  async next(doing?: string): Promise<{ word: string; before: string }> {
    const { ssh, host, mark } = this;
    const seconds = host.timeout + GRACE_SECONDS;
    const expire = () => ssh.kill(`Timed out: the host gave no answer for ${seconds} seconds while ${doing}`);
    this.deadline = doing === undefined ? undefined : setTimeout(expire, timerMs(seconds * 1000));
    try {
      return await new Promise((resolve, reject) => {
        this.onPrinted = () => {
          const found = new RegExp(`${mark} (\\w+)\\r?\\n`).exec(this.printed);
          if (found) {
            resolve({ word: found[1] as string, before: this.printed.slice(0, found.index) });
            this.printed = this.printed.slice(found.index + found[0].length);
          } else if (ssh.errors.includes(`${mark} password`)) {
            resolve({ word: 'password', before: '' });
            ssh.errors = '';
          } else return;
          this.onPrinted = undefined;
        };
        this.onPrinted();
        void ssh.ended.then((status) => reject(new UserError(this.whyEnded(status))));
      });
    } finally {
      clearTimeout(this.deadline);
    }
  }

  whyEnded(status: number): string {
    const cause = this.ssh.killedFor ?? causeIn(`${this.printed}\n${this.ssh.errors}`, this.host);
    return cause || `The connection ended with status ${status}`;
  }

  private start(commands: string): void {
    const fail = `fail() { printf '%s\\n' "$*"; echo ${this.mark} 1; exit 1; }`;
    this.send(`${fail}; { ${commands}; } 2>&1; echo ${this.mark} $?`);
  }

  private async finish(doing?: string): Promise<string> {
    const { word, before } = await this.next(doing);
    if (word !== '0') throw new ScriptError(lastLines(before) || `It ended with status ${word}`);
    return before;
  }
}

/** Lines that give a script its values, which stay data. */
export const assignments = (values: Record<string, string | undefined>): string =>
  Object.entries(values)
    .map(([name, value = '']) => `${name}=${quoteShellWord(value)}\n`)
    .join('');
