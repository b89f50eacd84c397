import { homedir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { AccessError, type Credentials, MasterSocket, type SocketOptions } from '@saltern/client';
import type { MasterSettings } from '@saltern/config';
import { readIfPresent, writeAtomically } from '@saltern/disk';
import { UserError } from '@saltern/values';
import type { Command } from 'commander';
import { addSpelling } from '../flags/command.ts';
import { writeError } from '../output/streams.ts';

export interface LoginFlags {
  readonly auth?: string;
  readonly username?: string;
  readonly password?: string;
  readonly makeToken?: true;
}

export function addLoginFlags(command: Command): Command {
  command
    .option('-a, --auth <way>', 'Log in by this way of external_auth, such as pam')
    .option('--username <name>', 'For that login; else it is asked for')
    .option('--password <password>', 'For that login; else it is asked for, which is safer')
    .option('-T, --make-token', 'Keep the login in ~/.salt_token, for later commands');
  for (const spelling of ['--eauth <way>', '--external-auth <way>']) addSpelling(command, spelling, 'auth');
  return command;
}

/** Asks for what the flags leave out. With no output of its own, readline shows nothing of what is typed. */
async function completed(flags: LoginFlags): Promise<{ username: string; password: string }> {
  if (flags.username !== undefined && flags.password !== undefined)
    return { username: flags.username, password: flags.password };
  const terminal = process.stdin.isTTY === true;
  const open = (hidden: boolean) => {
    const lines = createInterface({ input: process.stdin, terminal: terminal && hidden });
    lines.on('SIGINT', () => lines.close());
    return { lines, answers: lines[Symbol.asyncIterator]() };
  };
  // Lines from a pipe come together, so one reader must take both.
  const shared = terminal ? undefined : open(false);
  async function ask(what: string, hidden: boolean): Promise<string> {
    const { lines, answers } = shared ?? open(hidden);
    writeError(`${what}: `);
    const { value, done } = await answers.next();
    if (hidden || !terminal) writeError('\n');
    if (!shared) lines.close();
    if (done) throw new UserError(`No ${what} was given`);
    return value;
  }
  try {
    const username = flags.username ?? (await ask('username', false));
    return { username, password: flags.password ?? (await ask('password', true)) };
  } finally {
    shared?.lines.close();
  }
}

async function holdsFor(eauth: string, sockDir: string, credentials: Credentials): Promise<boolean> {
  try {
    return (await new MasterSocket(sockDir, { credentials }).ask('whoami', {})).eauth === eauth;
  } catch (error) {
    if (error instanceof AccessError) return false;
    throw error;
  }
}

/** How this command shows the master who it is. Without `-a`, the master's own user needs nothing. */
export async function loginOf(flags: LoginFlags, { sock_dir, token_file }: MasterSettings): Promise<SocketOptions> {
  const { auth: eauth, username, password, makeToken } = flags;
  const tokenFile = (): string => (token_file.startsWith('~/') ? join(homedir(), token_file.slice(2)) : token_file);
  const savedToken = (): string | undefined => readIfPresent(tokenFile())?.toString().trim();
  const asksAnew = username !== undefined || password !== undefined || makeToken;
  if (eauth === undefined) {
    if (asksAnew) throw new UserError('--username, --password and -T need -a', { hint: 'Such as: -a pam' });
    return { savedToken };
  }
  // This takes the password out of what `ps` shows from now on.
  if (password !== undefined) process.title = 'saltern';
  const kept = asksAnew ? undefined : savedToken();
  if (kept && (await holdsFor(eauth, sock_dir, { kind: 'token', token: kept })))
    return { credentials: { kind: 'token', token: kept } };

  const credentials: Credentials = { kind: 'password', eauth, ...(await completed(flags)) };
  if (!makeToken) return { credentials };
  const { token } = await new MasterSocket(sock_dir, { credentials }).ask('login', {});
  writeAtomically(tokenFile(), token, { mode: 0o600 });
  return { credentials: { kind: 'token', token } };
}
