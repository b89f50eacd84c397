import { dirname, isAbsolute } from 'node:path';
import {
  arg,
  type CommandOptions,
  type CommandResult,
  complaintOf,
  type Host,
  lineArg,
  pathForProgram,
  type ReadOnlyHost,
  type Step,
  step,
  textOrNothing,
} from '@saltern/kit';
import { quoteShellWord } from '@saltern/text';
import { UserError } from '@saltern/values';
import type * as z from 'zod';
import { gitLoginVariables, type Login, loginIn, withoutLogin } from './logins.ts';

/** A revision, branch, remote or address, on its way to git's command line. */
export const operandArg = lineArg
  .refine((text) => text !== '' && !text.startsWith('-'), "must not be empty or start with '-'")
  .meta({ type: 'text' });

export const folderArg = arg.text.refine(isAbsolute, 'must be an absolute path').meta({ type: 'text' });

export const userArgs = {
  user: arg.text.optional().describe('The user that git runs as.'),
  password: arg.ignored(),
  output_encoding: textOrNothing.describe('The encoding of the output, such as `cp850`, if not UTF-8.'),
};

export const accessArgs = {
  ...userArgs,
  identity: arg.list(folderArg).default([]).describe('The paths of private keys on the minion, for SSH addresses.'),
  https_user: lineArg.optional().describe('The user name for an HTTPS address.'),
  https_pass: lineArg.optional().describe('Its password.'),
};

export type Access = Partial<z.output<z.ZodObject<typeof accessArgs>>> & { readonly git_opts?: readonly string[] };

/** The words of a command, without those whose condition does not hold. */
export const given = (...words: (string | false | undefined)[]): string[] =>
  words.filter((word) => typeof word === 'string');

const TAKES_ADDRESSES = ['clone', 'ls-remote', 'remote', 'fetch', 'pull', 'push'];

/** `https_user` wins over a login in the address. */
function loginsFor({ https_user: user, https_pass: password }: Access, urls: readonly string[]): Login[] {
  return urls.flatMap((url) => {
    if (user && url.startsWith('http:')) throw new UserError('Basic Auth only supported for HTTPS');
    if (user && url.startsWith('https:')) return { url: withoutLogin(url), user, password: password ?? '' };
    const login = loginIn(url);
    return login ? { ...login, password: login.password ?? password } : [];
  });
}

/** Set for a git hook, which may well run salt-call, these would turn every command on the hook's repository. */
const OTHER_REPOSITORY = Object.fromEntries(
  'DIR WORK_TREE COMMON_DIR INDEX_FILE OBJECT_DIRECTORY ALTERNATE_OBJECT_DIRECTORIES QUARANTINE_PATH NAMESPACE'
    .split(' ')
    .map((name) => [`GIT_${name}`, undefined]),
);

/** git as one user, in one folder. Credentials are offered only to the server of `url`. */
export class Git<H extends ReadOnlyHost = ReadOnlyHost> {
  constructor(
    readonly host: H,
    readonly access: Access,
    readonly cwd = '/',
    readonly url?: string,
    private readonly isTop = false,
  ) {}

  /** In the top folder of a clone. Were its `.git` damaged, git would otherwise work on a repository further up. */
  in(cwd: string): Git<H> {
    return new Git(this.host, this.access, cwd, this.url, true);
  }

  pathOf(path: string): string {
    return pathForProgram(this.host, this.access.user, path);
  }

  query(...args: string[]): Promise<CommandResult> {
    return this.host.commands.query(...this.invocation(args));
  }

  /** The output of a question, or `undefined` if git answers with a failing status. */
  async ask(...args: string[]): Promise<string | undefined> {
    const { status, stdout } = await this.query(...args);
    return status === 0 ? stdout.trimEnd() : undefined;
  }

  async read(args: readonly string[], failure?: string): Promise<string> {
    return checked(args, await this.query(...args), failure).stdout.trimEnd();
  }

  async run(this: Git<Host>, args: readonly string[], failure?: string): Promise<CommandResult> {
    return checked(args, await this.host.commands.run(...this.invocation(args)), failure);
  }

  /** For a command that talks to no server, and so cannot quote a login when it fails. */
  step(args: readonly string[]): Step {
    const [argv, options] = this.invocation(args);
    return step.run(argv, { ...options, failure: `Command 'git ${args[0]}' failed` });
  }

  private invocation(args: readonly string[]): [string[], Omit<CommandOptions, 'stdin'>] {
    const { user, identity = [], git_opts = [], output_encoding: encoding } = this.access;
    const missing = identity.find((path) => this.host.files.status(path) === undefined);
    if (missing) throw new UserError(`Identity file ${missing} does not exist`);
    const keys = identity.map((path) => `-i ${quoteShellWord(path)}`).join(' ');
    const cwd = this.pathOf(this.cwd);
    const addresses = TAKES_ADDRESSES.includes(args[0] ?? '') ? args.filter((word) => /^https?:/.test(word)) : [];
    const env = {
      ...OTHER_REPOSITORY,
      ...(this.isTop && { GIT_CEILING_DIRECTORIES: dirname(this.host.files.realPath(cwd, 'any')) }),
      GIT_TERMINAL_PROMPT: '0',
      // Without this, `git status` rewrites the index.
      GIT_OPTIONAL_LOCKS: '0',
      GIT_EDITOR: 'true',
      ...gitLoginVariables(loginsFor(this.access, [...new Set([...addresses, this.url ?? ''])])),
      ...(keys && { GIT_SSH_COMMAND: `ssh -o BatchMode=yes -o IdentitiesOnly=yes ${keys}` }),
    };
    const words = args.map((word) => (addresses.includes(word) ? withoutLogin(word) : word));
    return [['git', ...git_opts, ...words], { cwd, user, env, encoding }];
  }
}

export function checked([verb]: readonly string[], result: CommandResult, failure?: string): CommandResult {
  if (result.status === 0) return result;
  const complaint = complaintOf(result).replace(/(\w+:\/\/)[^/\s]*@/g, '$1<redacted>@');
  throw new UserError((failure ?? `Command 'git ${verb}' failed: `) + complaint);
}
