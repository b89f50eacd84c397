import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { writeAtomically } from '@saltern/disk';
import { errorCode, messageOf, timerMs, UserError } from '@saltern/values';
import type { Access } from './access.ts';

export interface Invocation {
  readonly config?: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  /** It is killed, with all that it started, when it prints nothing for this long. */
  readonly silenceMs?: number;
  readonly signal?: AbortSignal;
}

const LONGEST_RUN_MS = 3_600_000;
const KEPT_ERROR_CHARACTERS = 4000;
/** The machine's way to reach servers is kept. What a calling hook or shell says of its own repository is not. */
const KEPT_VARIABLES = /^GIT_(SSH|SSL_(?!NO_VERIFY)|PROXY_|HTTP_|EXEC_PATH$|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$)/;
const PROGRESS_LINE = /^(remote: )?([A-Z][a-z]+ (objects|deltas|connectivity)|Total \d|From | [ *+=t-] )/;

const ALWAYS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.askPass=',
  'gc.autoDetach=false',
  // A pack is synced to disk, and loose objects are not.
  'fetch.unpackLimit=1',
];

const ASK_PASSPHRASE = `#!/bin/sh
case $1 in "Enter passphrase"*) printf '%s\\n' "$SALTERN_GIT_SECRET" ;; *) exit 1 ;; esac
`;
const GIVE_LOGIN = `!f() { printf 'username=%s\\npassword=%s\\n' "$SALTERN_GIT_USER" "$SALTERN_GIT_SECRET"; }; f`;

export function gitEnvironment(repository: string): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_/.test(name) || KEPT_VARIABLES.test(name));
  return {
    ...Object.fromEntries(inherited),
    GIT_DIR: repository,
    GIT_ALLOW_PROTOCOL: 'file:git:http:https:ssh',
    GIT_NO_REPLACE_OBJECTS: '1',
    GIT_TERMINAL_PROMPT: '0',
    SSH_ASKPASS: '',
    SSH_ASKPASS_REQUIRE: 'never',
    LC_ALL: 'C',
  };
}

/** Secrets travel in the environment, which other users cannot read, and reach git and ssh through a shell's builtin. */
export function credentialsFor({ url, login, key, verifiesTls }: Access, repository: string): Invocation {
  // For the URL too, since such an entry in the user's own git config would win over the general one.
  const scopes = /^https:[^=]*$/i.test(url) ? ['http', `http.${url}`] : ['http'];
  const config = scopes.map((scope) => `${scope}.sslVerify=${verifiesTls}`);
  if (login) {
    // For this server alone, and not one that it redirects to.
    config.push('credential.helper=', `credential.${new URL(url).origin}.helper=${GIVE_LOGIN}`);
    return { config, env: { SALTERN_GIT_USER: login.user, SALTERN_GIT_SECRET: login.password } };
  }
  if (!key) return { config };
  const ssh = 'ssh -i "$SALTERN_GIT_KEY" -o IdentitiesOnly=yes -o PreferredAuthentications=publickey';
  const env = { GIT_SSH_COMMAND: ssh, GIT_SSH_VARIANT: 'ssh', SALTERN_GIT_KEY: key.file };
  if (key.passphrase === undefined) return { config, env };
  const program = join(repository, 'ask-passphrase');
  writeAtomically(program, ASK_PASSPHRASE, { mode: 0o700, durable: false });
  const asking = {
    SSH_ASKPASS: program,
    SSH_ASKPASS_REQUIRE: 'force',
    DISPLAY: ':',
    SALTERN_GIT_SECRET: key.passphrase,
  };
  return { config, env: { ...env, ...asking } };
}

export const failureToRun = (error: unknown): UserError =>
  new UserError(errorCode(error) === 'ENOENT' ? 'git is not installed' : `git could not run: ${messageOf(error)}`);

function complaintIn(stderr: string, secret?: string): string {
  const lines = stderr.split(/[\r\n]+/).filter((line) => line.trim() !== '' && !PROGRESS_LINE.test(line));
  const text = lines.join(' ').replace(/\p{Cc}/gu, ' ');
  return secret ? text.replaceAll(secret, '<secret>') : text;
}

/** Runs git on a bare repository, and gives what it printed. A failure is a `UserError` in git's own words. */
export function runGit(repository: string, args: readonly string[], invocation: Invocation = {}): Promise<string> {
  const { config = [], env = {}, silenceMs = LONGEST_RUN_MS, signal } = invocation;
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw new UserError('it was stopped');
    // A session of its own has no terminal to ask on, and can be killed whole.
    const child = spawn('git', [...[...ALWAYS, ...config].flatMap((setting) => ['-c', setting]), ...args], {
      env: { ...gitEnvironment(repository), ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
      cwd: '/',
      detached: true,
    });
    let [stdout, stderr] = ['', ''];
    let whyKilled: string | undefined;
    const kill = (why: string): void => {
      whyKilled = why;
      try {
        if (child.pid !== undefined) process.kill(-child.pid, 'SIGKILL');
      } catch {
        // Git has ended, and something that left its group, such as a shared ssh connection, holds its output.
      }
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
    };
    const stop = (): void => kill('it was stopped');
    const silence = setTimeout(() => kill(`nothing came from it for ${silenceMs / 1000} seconds`), timerMs(silenceMs));
    const limit = setTimeout(() => kill('it took more than an hour'), LONGEST_RUN_MS);
    signal?.addEventListener('abort', stop);
    child.stdout.setEncoding('utf8').on('data', (text) => {
      stdout += text;
    });
    child.stderr.setEncoding('utf8').on('data', (text) => {
      stderr = `${stderr}${text}`.slice(-KEPT_ERROR_CHARACTERS);
      silence.refresh();
    });
    child.on('error', (error) => reject(failureToRun(error)));
    child.on('close', (status) => {
      for (const timer of [silence, limit]) clearTimeout(timer);
      signal?.removeEventListener('abort', stop);
      if (status === 0) return resolve(stdout);
      reject(new UserError(whyKilled ?? (complaintIn(stderr, env.SALTERN_GIT_SECRET) || `git ended with ${status}`)));
    });
  });
}
