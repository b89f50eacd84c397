import { arg, argsInOrder, type Context, defineFunction, linesOf, withoutPassword } from '@saltern/kit';
import { splitShellWords } from '@saltern/text';
import { append, UserError } from '@saltern/values';
import * as z from 'zod';
import { type Access, accessArgs, folderArg, Git, given, operandArg, userArgs } from './command.ts';
import { canonicalKey, readConfig, scopeArgs, unsetArgs } from './config.ts';
import { remoteRefs } from './repository.ts';

export const cwd = folderArg.describe('The folder of the repository.');

const wordsArg = z
  .preprocess((input) => (typeof input === 'string' ? splitShellWords(input) : input), arg.list(arg.text))
  .default([])
  .meta({ type: 'list of texts' });

export const optionArgs = {
  opts: wordsArg.describe('Further options for the command, as a list or as a shell would split them.'),
  git_opts: wordsArg.describe('The same for git itself, such as `-c name=value`.'),
};

const { user, password, output_encoding } = userArgs;
const ignore_retcode = arg.ignored(false, true);

/** What every function ends with. Some have arguments of their own before `ignore_retcode`. */
export const endArgs = { user, password, ignore_retcode, output_encoding };
export const remoteArgs = { ...accessArgs, ignore_retcode, saltenv: arg.ignored('base') };
export const configPlaceArgs = { cwd: cwd.optional(), ...endArgs, global: scopeArgs.global };

const redact_auth = arg.flag.default(true).describe('Leave out the passwords.');
const rev = operandArg.default('HEAD').describe('The revision.');
const STATUS_NAMES: Record<string, string> = { M: 'modified', A: 'new', D: 'deleted', '??': 'untracked' };

const read = ({ host }: Context, args: Access & { readonly cwd?: string }, ...command: string[]): Promise<string> =>
  new Git(host, args, args.cwd).read(command);

export async function remotesOf(args: Access & { cwd: string; redact_auth: boolean }, context: Context) {
  const remotes = new Map<string, Map<string, string>>();
  for (const line of linesOf(await read(context, args, 'remote', '--verbose'))) {
    const [, name = '', url = '', use = ''] = /^(\S+)\t(.*) \((fetch|push)\)/.exec(line) ?? [];
    if (name)
      remotes.set(name, (remotes.get(name) ?? new Map()).set(use, args.redact_auth ? withoutPassword(url) : url));
  }
  return remotes;
}

const refNames = async (context: Context, args: Access & { cwd: string }, prefix: string): Promise<string[]> =>
  linesOf(await read(context, args, 'for-each-ref', '--format=%(refname:short)', prefix));

const configGetRegexp = defineFunction({
  doc: 'The values of each config key that matches a regular expression.',
  args: z.object({
    key: arg.text.describe('The expression.'),
    value_regex: unsetArgs.value_regex,
    ...configPlaceArgs,
  }),
  run: (args, { host }) => readConfig(host, { ...args, repo: args.cwd }, given(args.key, args.value_regex)),
});

export const functions = {
  version: defineFunction({
    doc: "git's version.",
    args: z.object({ versioninfo: arg.flag.default(false).describe('As a list of numbers.') }),
    async run({ versioninfo }, context) {
      const version = /\d+(\.\d+)+/.exec(await read(context, {}, '--version'))?.[0] ?? 'unknown';
      return versioninfo ? version.split('.').map(Number) : version;
    },
  }),
  current_branch: defineFunction({
    doc: 'The branch that is checked out, or `HEAD` if none is.',
    examples: ["salt 'web*' git.current_branch /srv/shop"],
    args: z.object({ cwd, ...endArgs }),
    run: (args, context) => read(context, args, 'rev-parse', '--abbrev-ref', 'HEAD'),
  }),
  revision: defineFunction({
    doc: 'The id of a revision.',
    examples: ['salt web1 git.revision /srv/shop short=True'],
    args: z.object({ cwd, rev, short: arg.flag.default(false).describe('Abbreviate it.'), ...endArgs }),
    run: (args, context) => read(context, args, 'rev-parse', ...given(args.short && '--short', args.rev)),
  }),
  rev_parse: defineFunction({
    doc: 'The output of `git rev-parse`.',
    args: z.object({ cwd, rev: operandArg.optional().describe('The revision.'), ...optionArgs, ...endArgs }),
    run: (args, context) => read(context, args, 'rev-parse', ...args.opts, ...given(args.rev)),
  }),
  describe: defineFunction({
    doc: 'The nearest tag of a revision, as `git describe --always` gives it.',
    examples: ["salt 'web*' git.describe /srv/shop"],
    args: z.object({ cwd, rev, ...endArgs }),
    run: (args, context) => read(context, args, 'describe', '--always', args.rev),
  }),
  list_branches: defineFunction({
    doc: 'The names of the local branches.',
    args: z.object({ cwd, remote: arg.flag.default(false).describe('Those of the remotes instead.'), ...endArgs }),
    run: (args, context) => refNames(context, args, args.remote ? 'refs/remotes/' : 'refs/heads/'),
  }),
  list_tags: defineFunction({
    doc: 'The names of the tags.',
    args: z.object({ cwd, ...endArgs }),
    run: (args, context) => refNames(context, args, 'refs/tags/'),
  }),
  status: defineFunction({
    doc: 'The paths that are modified, new, deleted or untracked.',
    examples: ["salt 'web*' git.status /srv/shop"],
    args: z.object({ cwd, ...endArgs }),
    async run(args, context) {
      const paths = new Map<string, string[]>();
      for (const entry of (await read(context, args, 'status', '-z', '--porcelain', '--no-renames')).split('\0')) {
        const code = entry.slice(0, 2).trim();
        const name = STATUS_NAMES[code] ?? code;
        if (name) append(paths, name, entry.slice(3));
      }
      return paths;
    },
  }),
  remotes: defineFunction({
    doc: 'The addresses of each remote.',
    args: argsInOrder('cwd user password redact_auth', { cwd, redact_auth, ...endArgs }),
    run: remotesOf,
  }),
  remote_get: defineFunction({
    doc: 'The addresses of one remote.',
    args: argsInOrder('cwd remote user password redact_auth', {
      cwd,
      remote: operandArg.default('origin').describe('The remote.'),
      redact_auth,
      ...endArgs,
    }),
    async run(args, context) {
      const found = (await remotesOf(args, context)).get(args.remote);
      if (found === undefined)
        throw new UserError(`Remote '${args.remote}' not present in git checkout located at ${args.cwd}`);
      return found;
    },
  }),
  remote_refs: defineFunction({
    doc: 'The id of each ref of a remote repository.',
    args: argsInOrder(
      'url heads tags user password identity https_user https_pass ignore_retcode output_encoding saltenv',
      {
        url: operandArg.describe('The address of the repository.'),
        heads: arg.flag.default(false).describe('Only branches.'),
        tags: arg.flag.default(false).describe('Only tags.'),
        ...remoteArgs,
        filter: operandArg.optional().describe('Only the refs that match this pattern.'),
      },
    ),
    run(args, { host }) {
      const options = given(args.heads && '--heads', args.tags && '--tags');
      return remoteRefs(new Git(host, args, '/', args.url), args.url, options, given(args.filter));
    },
  }),
  config_get_regexp: configGetRegexp,
  config_get_regex: configGetRegexp,
  config_get: defineFunction({
    doc: 'The value of a config key, or None.',
    examples: ["salt 'web*' git.config_get remote.origin.url /srv/shop"],
    args: z.object({
      key: arg.text.describe('The key.'),
      ...configPlaceArgs,
      all: arg.flag.default(false).describe('The list of all its values, rather than the last.'),
    }),
    async run(args, { host }) {
      const values = (await readConfig(host, { ...args, repo: args.cwd })).get(canonicalKey(args.key));
      return args.all ? values : values?.at(-1);
    },
  }),
};
