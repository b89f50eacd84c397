import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { UserError } from '@saltern/values';
import type { UserAccount } from '../accounts.ts';
import { type CommandOptions, withSystemFolders } from '../commands.ts';
import { localAccounts } from './accounts.ts';
import { localReader } from './file-reader.ts';
import { pamEnvironment } from './pam-environment.ts';
import { requireProgram } from './programs.ts';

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

const readIfOpen = (path: string): string =>
  localReader.mayAccess(path, 'read') ? (localReader.read(path)?.toString() ?? '') : '';

function environmentFor({ env, cleanEnv }: CommandOptions, user: UserAccount | undefined): NodeJS.ProcessEnv {
  const isStranger = user !== undefined && user.uid !== process.geteuid?.();
  const inherited: NodeJS.ProcessEnv = cleanEnv
    ? {}
    : Object.assign(isStranger ? {} : { ...process.env }, user && pamEnvironment(readIfOpen, user));
  if (!cleanEnv) Object.assign(inherited, { PATH: withSystemFolders(inherited.PATH), NOTIFY_SOCKET: undefined });
  const login = user && { HOME: user.home, USER: user.name, LOGNAME: user.name, SHELL: user.shell };
  // Not assigned, which would drop a variable called `__proto__`.
  return { ...inherited, ...login, LC_ALL: 'C', ...env };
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

/**
 * setpriv starts as root, so it must not see what the user's profile has set, such as LD_PRELOAD. The values pass it
 * under numbered names, and `env` gives them their own again without showing any on a command line.
 */
function disguised(variables: NodeJS.ProcessEnv): { readonly env: NodeJS.ProcessEnv; readonly restorer: string[] } {
  const given = Object.entries(variables).filter(([, value]) => value !== undefined);
  const settings = given.map(([name], at) => `'${name.replace(/['\\]/g, '\\$&')}='\${SALTERN_${at}}`);
  return {
    env: Object.fromEntries(given.map(([, value], at) => [`SALTERN_${at}`, value])),
    restorer: [requireProgram('env'), '-S', ['-i', '--', ...settings].join(' ')],
  };
}

/** Node drops every supplementary group when it changes the user, so a user who has some goes through setpriv. */
function asUser(invocation: Invocation, user: UserAccount, gid: number): Invocation {
  const listed = execFileSync(requireProgram('id'), ['-G', '--', user.name], { encoding: 'utf8', stdio: 'pipe' });
  const groups = listed.trim().split(/\s+/);
  if (groups.every((group) => Number(group) === gid)) return { ...invocation, uid: user.uid, gid };
  const identity = [`--reuid=${user.uid}`, `--regid=${gid}`, `--groups=${groups.join(',')}`];
  const [file, { env, restorer }] = [requireProgram('setpriv'), disguised(invocation.env)];
  // To `env`, a path that holds `=` is one more variable.
  const program = invocation.file.includes('=') ? [file, '--', invocation.file] : [invocation.file];
  const args = [...identity, '--', ...restorer, ...program, ...invocation.args];
  return { ...invocation, file, argv0: 'setpriv', args, env };
}

export function prepareInvocation(argv: readonly string[], options: CommandOptions): Invocation {
  const [program, ...args] = argv;
  if (!program) throw new UserError('The command is empty');
  const user = options.user === undefined ? undefined : findUser(options.user);
  const gid = options.group === undefined ? undefined : findGroupId(options.group);
  const env = environmentFor(options, user);
  if ([argv, Object.keys(env), Object.values(env)].some((texts) => texts.join().includes('\0'))) {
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
