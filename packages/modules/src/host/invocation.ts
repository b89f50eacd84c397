import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { UserError } from '@saltern/data';
import type { CommandOptions, UserAccount } from '@saltern/engine';
import { localAccounts } from './accounts.ts';
import { requireProgram, SYSTEM_PATH, withSystemFolders } from './programs.ts';

/** A command as the operating system is asked for it. */
export interface Invocation {
  readonly file: string;
  readonly argv0: string;
  readonly args: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  readonly cwd?: string;
  readonly uid?: number;
  readonly gid?: number;
}

function environmentFor({ env, cleanEnv }: CommandOptions, user: UserAccount | undefined): NodeJS.ProcessEnv {
  const isStranger = user !== undefined && user.uid !== process.geteuid?.();
  const inherited = isStranger ? { PATH: SYSTEM_PATH } : { ...process.env, PATH: withSystemFolders(process.env.PATH) };
  const login = user && { HOME: user.home, USER: user.name, LOGNAME: user.name, SHELL: user.shell };
  return { ...(cleanEnv ? {} : inherited), ...login, LC_ALL: 'C', ...env };
}

function findUser(name: string): UserAccount {
  const user = localAccounts.user(name);
  if (user === undefined) throw new UserError(`User '${name}' is not available`);
  return user;
}

function findGroupId(name: string): number {
  const group = localAccounts.group(name);
  if (group === undefined) throw new UserError(`Group '${name}' is not available`);
  return group.gid;
}

/** Node drops every supplementary group when it changes the user, so a user who has some goes through setpriv. */
function asUser(invocation: Invocation, user: UserAccount, gid: number): Invocation {
  const listed = execFileSync(requireProgram('id'), ['-G', '--', user.name], { encoding: 'utf8', stdio: 'pipe' });
  const groups = listed.trim().split(/\s+/);
  if (groups.every((group) => Number(group) === gid)) return { ...invocation, uid: user.uid, gid };
  const identity = [`--reuid=${user.uid}`, `--regid=${gid}`, `--groups=${groups.join(',')}`];
  const args = [...identity, '--', invocation.file, ...invocation.args];
  return { ...invocation, file: requireProgram('setpriv'), argv0: 'setpriv', args };
}

export function prepareInvocation(argv: readonly string[], options: CommandOptions): Invocation {
  const [program, ...args] = argv;
  if (!program) throw new UserError('The command is empty');
  const user = options.user === undefined ? undefined : findUser(options.user);
  const gid = options.group === undefined ? undefined : findGroupId(options.group);
  const env = environmentFor(options, user);
  if ([...argv, ...Object.entries(env).flat()].some((text) => text?.includes('\0'))) {
    throw new UserError(`An argument or variable for '${program.replaceAll('\0', '')}' holds a null byte`);
  }
  const isStranger = user !== undefined && user.uid !== process.geteuid?.();
  // The minion's own folder may be closed to another user.
  const cwd = options.cwd ?? (isStranger ? '/' : undefined);
  if (cwd !== undefined && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`Specified cwd '${cwd}' either not absolute or does not exist`);
  }
  const invocation = { file: requireProgram(program, env.PATH, cwd), argv0: program, args, env, cwd };
  if (!isStranger && (gid === undefined || gid === process.getegid?.())) return invocation;
  if (process.geteuid?.() !== 0) throw new UserError(`Only root can run '${program}' as another user or group`);
  return isStranger ? asUser(invocation, user, gid ?? user.gid) : { ...invocation, gid };
}
