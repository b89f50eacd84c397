import { basename, join, resolve } from 'node:path';
import { arg, argsInOrder, type Context, defineFunction, defineStepFunction, type Host, linesOf } from '@saltern/kit';
import { append, type LooseRecord, UserError } from '@saltern/values';
import * as z from 'zod';
import { type Access, accessArgs, folderArg, Git, given, operandArg } from './command.ts';
import * as config from './config.ts';
import { configPlaceArgs, cwd, endArgs, optionArgs, remoteArgs, remotesOf } from './queries.ts';
import { remoteRefs } from './repository.ts';
import { initArgs, initOptions } from './states.ts';

type Place = Access & { readonly cwd: string; readonly remote?: string };

const optional = (doc: string) => operandArg.optional().describe(doc);
const key = operandArg.describe('The key.');
const rev = optional('The revision.');
const remote = optional('The remote.');
const force = arg.flag.default(false).describe('Pass `--force`.');
const { user, password, identity } = accessArgs;
const { value_regex, all } = config.unsetArgs;

const AS_USER = 'opts git_opts user password';
/** Salt puts some arguments between these and the rest of `endArgs`. */
const asUser = { ...optionArgs, user, password };
const localArgs = { ...optionArgs, ...endArgs };
const fetchingArgs = argsInOrder(`${AS_USER} identity ignore_retcode saltenv output_encoding`, {
  ...optionArgs,
  ...remoteArgs,
}).shape;

async function open({ host }: Context, place: Place): Promise<Git<Host>> {
  const git = new Git(host, place, place.cwd);
  const url = place.https_user && (await git.ask('config', '--get', `remote.${place.remote ?? 'origin'}.url`));
  return new Git(host, place, place.cwd, url);
}

/** A function that runs one git command and returns what it printed. */
function command<Schema extends z.ZodObject>(name: string, args: Schema, words: (args: z.output<Schema>) => string[]) {
  return defineFunction({
    doc: `Runs \`git ${name}\`, and returns its output.`,
    args,
    async run(parsed, context) {
      const { stdout, stderr } = await (await open(context, parsed as unknown as Place)).run([name, ...words(parsed)]);
      return (stdout || stderr).trimEnd();
    },
  });
}

function parseFetched(output: string): LooseRecord {
  const [created, updated] = [new Map<string, string[]>(), {} as Record<string, LooseRecord>];
  for (const line of linesOf(output)) {
    const [, kind, name = ''] = /\[new (branch|tag)\]\s+(\S+)/.exec(line) ?? [];
    const [, old, next = '', branch = ''] = /([0-9a-f]+)\.\.\.?([0-9a-f]+)\s+(\S+)\s+->/.exec(line) ?? [];
    const heading = kind === 'tag' ? 'new tags' : 'new branches';
    if (kind) append(created, heading, name);
    if (old) updated[branch] = { old, new: next };
  }
  return { ...Object.fromEntries(created), ...(Object.keys(updated).length > 0 && { 'updated branches': updated }) };
}

export const functions = {
  add: command('add', z.object({ cwd, filename: arg.text.describe('The path.'), ...localArgs }), (args) =>
    given('--verbose', ...args.opts, '--', args.filename),
  ),
  commit: command(
    'commit',
    z.object({
      cwd,
      message: arg.text.describe('The message.'),
      ...asUser,
      filename: arg.text.optional().describe('Commit only this path.'),
      ...endArgs,
    }),
    (args) => given('-m', args.message, ...args.opts, '--', args.filename),
  ),
  checkout: {
    ...command('checkout', z.object({ cwd, rev, force, ...localArgs }), (args) => {
      // Without either, git does nothing, or with `--force` discards every change.
      if (args.rev === undefined && !args.opts.some((word) => /^-[bB]$/.test(word)))
        throw new UserError("'rev' argument is required unless -b or -B in opts");
      return given(args.force && '--force', ...args.opts, args.rev);
    }),
    examples: ["salt 'web*' git.checkout /srv/shop v2.1 user=shop"],
  },
  merge: command('merge', z.object({ cwd, rev, ...asUser, identity, ...endArgs }), (args) =>
    given(...args.opts, args.rev),
  ),
  reset: command('reset', z.object({ cwd, ...asUser, identity, ...endArgs }), (args) => args.opts),
  pull: {
    ...command('pull', z.object({ cwd, ...fetchingArgs }), (args) => args.opts),
    examples: ["salt 'web*' git.pull /srv/shop user=shop"],
  },
  push: command('push', z.object({ cwd, remote, ref: optional('What to push.'), ...fetchingArgs }), (args) =>
    given(...args.opts, args.remote, args.ref),
  ),
  rm: command('rm', z.object({ cwd, filename: arg.text.describe('The path.'), ...localArgs }), (args) =>
    given(...args.opts, '--', args.filename),
  ),
  discard_local_changes: command(
    'checkout',
    z.object({ cwd, path: arg.text.default('.').describe('The path whose changes are discarded.'), ...endArgs }),
    (args) => ['--', args.path],
  ),
  rebase: command(
    'rebase',
    z.object({ cwd, rev: operandArg.default('master').describe('The upstream, and perhaps a branch.'), ...localArgs }),
    (args) => {
      const words = [...args.opts, ...args.rev.trim().split(/\s+/)];
      if (words.includes('-i') || words.includes('--interactive'))
        throw new UserError('Interactive rebases are not supported');
      return [...args.opts, '--end-of-options', ...words.slice(args.opts.length)];
    },
  ),
  stash: command(
    'stash',
    z.object({ cwd, action: operandArg.default('save').describe('Such as `save`, `list` or `pop`.'), ...localArgs }),
    (args) => [args.action, ...args.opts],
  ),
  submodule: command(
    'submodule',
    z.object({ cwd, command: operandArg.describe('Such as `update` or `sync`.'), ...fetchingArgs }),
    (args) => [args.command, ...args.opts],
  ),
  symbolic_ref: command(
    'symbolic-ref',
    z.object({ cwd, ref: operandArg.describe('The ref.'), value: optional('What it is to point to.'), ...localArgs }),
    (args) => given(...args.opts, args.ref, args.value),
  ),
  tag: command(
    'tag',
    z.object({
      cwd,
      name: operandArg.describe('The tag.'),
      ref: operandArg.default('HEAD').describe('What it marks.'),
      message: arg.text.optional().describe('Its message, which makes it an annotated tag.'),
      ...localArgs,
    }),
    ({ name, ref, message, opts }) => {
      const deletes = opts.includes('-d') || opts.includes('--delete');
      return given(...opts, message !== undefined && `--message=${message}`, name, !deletes && ref);
    },
  ),
  branch: defineStepFunction({
    doc: 'Runs `git branch`.',
    args: z.object({ cwd, name: optional('The branch.'), ...localArgs }),
    steps: (args, { host }) => [new Git(host, args, args.cwd).step(given('branch', ...args.opts, args.name))],
  }),
  archive: defineStepFunction({
    doc: 'Writes the files of a revision into an archive.',
    args: z.object({
      cwd,
      output: folderArg.describe('The archive, by its absolute path.'),
      rev: operandArg.default('HEAD').describe('The revision.'),
      prefix: arg.text.optional().describe("What goes before each name. By default, the repository's folder."),
      git_opts: optionArgs.git_opts,
      ...endArgs,
      format: arg.text.optional().describe("Such as `tar` or `zip`. By default, as the archive's name ends."),
    }),
    steps({ output, prefix, format, ...args }, { host }) {
      const git = new Git(host, args, args.cwd);
      const options = given(`--prefix=${prefix ?? `${basename(resolve(args.cwd))}/`}`, format && `--format=${format}`);
      return [git.step(['archive', ...options.filter(Boolean), `--output=${git.pathOf(output)}`, args.rev])];
    },
  }),
  ls_remote: defineFunction({
    doc: 'The id of each ref of a remote.',
    args: argsInOrder(
      `cwd remote ref ${AS_USER} identity https_user https_pass ignore_retcode output_encoding saltenv`,
      {
        cwd: cwd.optional(),
        remote: operandArg.default('origin').describe('Its name or address.'),
        ref: optional('Only the refs that match this pattern.'),
        ...optionArgs,
        ...remoteArgs,
      },
    ),
    run: async (args, context) =>
      remoteRefs(await open(context, { ...args, cwd: args.cwd ?? '/' }), args.remote, args.opts, given(args.ref)),
  }),
  remote_set: defineFunction({
    doc: 'Adds a remote or sets its addresses, and returns them. A login is never stored with an address.',
    args: z.object({
      cwd,
      url: operandArg.describe('The address.'),
      remote: operandArg.default('origin').describe('The remote.'),
      user,
      password,
      https_user: arg.ignored(),
      https_pass: arg.ignored(),
      push_url: optional('Another address to push to.'),
      push_https_user: arg.ignored(),
      push_https_pass: arg.ignored(),
      ignore_retcode: endArgs.ignore_retcode,
      output_encoding: endArgs.output_encoding,
    }),
    async run({ cwd, user, url, remote, push_url }, context) {
      const git = new Git(context.host, { user }, cwd);
      const addresses = async () => (await remotesOf({ cwd, user, redact_auth: true }, context)).get(remote);
      await git.run(['remote', (await addresses()) ? 'set-url' : 'add', '--', remote, url]);
      const pushKey = `remote.${remote}.pushurl`;
      if (await git.ask('config', '--local', '--get', pushKey)) await git.run(['config', '--unset-all', pushKey]);
      if (push_url) await git.run(['remote', 'set-url', '--push', '--', remote, push_url]);
      return addresses();
    },
  }),
  init: defineFunction({
    doc: 'Creates an empty repository, and returns what git says of it.',
    args: argsInOrder(`cwd bare template separate_git_dir shared ${AS_USER} ignore_retcode`, {
      cwd,
      bare: arg.flag.default(false).describe('Make a bare repository.'),
      ...initArgs,
      ...localArgs,
    }),
    async run(args, { host }) {
      const git = new Git(host, args);
      return (await git.run(['init', ...initOptions(args), ...args.opts, '--', git.pathOf(args.cwd)])).stdout.trimEnd();
    },
  }),
  clone: defineFunction({
    doc: 'Clones a repository.',
    examples: ['salt web1 git.clone /srv/shop https://git.example.com/shop.git user=shop'],
    args: argsInOrder(`cwd url name ${AS_USER} identity https_user https_pass ignore_retcode saltenv`, {
      cwd: cwd.describe('The folder of the clone or, with `name`, the one above it.'),
      url: operandArg.describe('The address of the repository.'),
      name: arg.text.optional().describe("The name of the clone's folder."),
      ...optionArgs,
      ...remoteArgs,
    }),
    async run(args, { host }) {
      const git = new Git(host, args, '/', args.url);
      await git.run(['clone', ...args.opts, '--', args.url, git.pathOf(join(args.cwd, basename(args.name ?? '')))]);
      return true;
    },
  }),
  fetch: defineFunction({
    doc: 'Fetches from a remote, and returns the new branches and tags and the updated branches.',
    examples: ["salt 'web*' git.fetch /srv/shop user=shop"],
    args: z.object({
      cwd,
      remote,
      force,
      refspecs: arg.list(operandArg).default([]).describe('What to fetch.'),
      ...fetchingArgs,
    }),
    async run(args, context) {
      const words = given('fetch', args.force && '--force', ...args.opts, args.remote, ...args.refspecs);
      return parseFetched((await (await open(context, args)).run(words)).stderr);
    },
  }),
  config_set: defineFunction({
    doc: 'Sets a config key, and returns its values.',
    args: z.object({
      key,
      ...config.valueArgs,
      ...configPlaceArgs,
      add: arg.flag.default(false).describe('Keep the values that it has.'),
    }),
    async run(args, context) {
      const scope = { ...args, repo: args.cwd };
      await config.setValues({ scope, key: args.key, values: config.wantedValues(args), adds: args.add }, context);
      return (await config.readConfig(context.host, scope)).get(config.canonicalKey(args.key));
    },
  }),
  config_unset: defineStepFunction({
    doc: 'Removes a config key, and fails if it is not set.',
    args: z.object({ key, value_regex, ...configPlaceArgs, all }),
    steps(args) {
      const words = given(args.all ? '--unset-all' : '--unset', '--', args.key, args.value_regex);
      return [config.changing({ ...args, repo: args.cwd }, [words])];
    },
  }),
};
