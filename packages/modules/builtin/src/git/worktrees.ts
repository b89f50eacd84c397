import { basename, resolve } from 'node:path';
import { arg, argsInOrder, defineFunction, isDirectory, linesOf, refuseSystemFolder } from '@saltern/kit';
import { type LooseRecord, UserError } from '@saltern/values';
import * as z from 'zod';
import { Git, given, operandArg, userArgs } from './command.ts';
import { cwd, endArgs, optionArgs } from './queries.ts';

const flag = (doc: string) => arg.flag.default(false).describe(doc);
const { user, password, output_encoding } = userArgs;

/** Only a work tree that was added has a git folder apart from the common one. A submodule does not. */
async function isAdded(git: Git): Promise<boolean> {
  if (!isDirectory(git.host.files, git.cwd)) return false;
  const folders = linesOf((await git.ask('rev-parse', '--git-dir', '--git-common-dir')) ?? '');
  return new Set(folders.map((folder) => git.host.files.realPath(resolve(git.cwd, folder), 'any'))).size > 1;
}

async function printed(running: Promise<{ stdout: string; stderr: string }>): Promise<string> {
  const { stdout, stderr } = await running;
  return (stderr + stdout).trimEnd();
}

export const functions = {
  is_worktree: defineFunction({
    doc: 'Whether a folder is in a work tree that was added to a repository.',
    args: z.object({ cwd, ...userArgs }),
    run: (args, { host }) => isAdded(new Git(host, args, args.cwd)),
  }),
  list_worktrees: defineFunction({
    doc: 'The branch and the commit of each work tree, by its path.',
    args: z.object({
      cwd,
      stale: flag('Only those whose folder is gone.'),
      user,
      password,
      output_encoding,
      all: flag('Those too.'),
    }),
    async run(args, { host }) {
      if (args.all && args.stale) throw new UserError("'all' and 'stale' cannot both be set to True");
      const [git, trees] = [new Git(host, args, args.cwd), new Map<string, LooseRecord>()];
      for (const entry of (await git.read(['worktree', 'list', '--porcelain'])).split('\n\n')) {
        const [, path, HEAD = '', branch] =
          /^worktree (.*)\nHEAD (\w+)\n(?:branch refs\/heads\/(.*))?/.exec(entry) ?? [];
        if (path === undefined) continue;
        const stale = !isDirectory(host.files, path);
        if (stale !== args.stale && !args.all) continue;
        const tags = branch ? [] : linesOf(await git.read(['tag', '--points-at', HEAD]));
        trees.set(path, { stale, HEAD, detached: !branch, branch: branch ?? null, ...(tags.length > 0 && { tags }) });
      }
      return Object.fromEntries(trees);
    },
  }),
  worktree_add: defineFunction({
    doc: 'Adds a work tree, and returns what git says of it.',
    args: argsInOrder(
      'cwd worktree_path ref reset_branch force detach opts git_opts user password ignore_retcode output_encoding',
      {
        cwd,
        worktree_path: arg.text.describe('Its folder.'),
        ref: operandArg.optional().describe('What to check out there.'),
        branch: operandArg.optional().describe("Its new branch. By default, the folder's name."),
        reset_branch: flag('Reset the branch if it exists.'),
        force: flag('Pass `--force`.'),
        detach: flag('Make no branch.'),
        ...optionArgs,
        ...endArgs,
      },
    ),
    run(args, { host }) {
      if (args.branch && args.detach) throw new UserError("Only one of 'branch' and 'detach' is allowed");
      const git = new Git(host, args, args.cwd);
      const path = git.pathOf(resolve(args.cwd, args.worktree_path));
      const head = args.detach ? ['--detach'] : [args.reset_branch ? '-B' : '-b', args.branch ?? basename(path)];
      return printed(git.run(given('worktree', 'add', ...head, args.force && '--force', ...args.opts, path, args.ref)));
    },
  }),
  worktree_prune: defineFunction({
    doc: 'Forgets the work trees whose folders are gone.',
    args: z.object({
      cwd,
      dry_run: flag('Only tell which.'),
      verbose: arg.flag.default(true).describe('Name them.'),
      expire: arg.text.optional().describe('Only those older than this.'),
      ...optionArgs,
      ...endArgs,
    }),
    run({ dry_run, verbose, expire, ...args }, { host }) {
      const options = given(
        dry_run && '--dry-run',
        verbose && '--verbose',
        expire !== undefined && `--expire=${expire}`,
      );
      return printed(new Git(host, args, args.cwd).run(['worktree', 'prune', ...options, ...args.opts]));
    },
  }),
  worktree_rm: defineFunction({
    doc: "Removes an added work tree's folder with all that is in it. `git.worktree_prune` then forgets it.",
    args: z.object({ cwd, user, output_encoding }),
    async run(args, { host }) {
      if (host.files.status(args.cwd) === undefined) throw new UserError(`${args.cwd} does not exist`);
      if (!(await isAdded(new Git(host, args).in(args.cwd)))) throw new UserError(`${args.cwd} is not a git worktree`);
      refuseSystemFolder(host.files, args.cwd, 'remove');
      host.files.remove(args.cwd);
      return true;
    },
  }),
};
