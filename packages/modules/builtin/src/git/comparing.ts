import { arg, defineFunction, linesOf } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { checked, Git, given, operandArg, userArgs } from './command.ts';
import { cwd, endArgs, optionArgs } from './queries.ts';

const flag = (doc: string) => arg.flag.default(false).describe(doc);
const optional = (doc: string) => operandArg.optional().describe(doc);
const commaList = (item: z.ZodType<string>) =>
  z
    .preprocess((input) => (typeof input === 'string' ? input.split(/\s*,\s*/) : input), arg.list(item))
    .default([])
    .meta({ type: 'list of texts' });

export const functions = {
  diff: defineFunction({
    doc: 'The output of `git diff`.',
    examples: ['salt web1 git.diff /srv/shop'],
    args: z.object({
      cwd,
      item1: optional('A revision.'),
      item2: optional('Another.'),
      ...optionArgs,
      user: userArgs.user,
      password: userArgs.password,
      no_index: flag('Compare the two `paths`, which need not be in a repository.'),
      cached: flag('Compare what is staged.'),
      paths: commaList(arg.text).describe('Only these paths.'),
      output_encoding: userArgs.output_encoding,
    }),
    async run(args, { host }) {
      if (args.no_index && args.cached)
        throw new UserError("The 'no_index' and 'cached' options cannot be used together");
      const subjects = args.no_index ? ['--no-index'] : given(args.cached && '--cached', args.item1, args.item2);
      const words = ['diff', ...args.opts, ...subjects, '--', ...args.paths];
      const result = await new Git(host, args, args.cwd).query(...words);
      // Status 1 says that they differ, but also that a path is missing.
      return (result.status === 1 && result.stdout ? result : checked(words, result)).stdout.replace(/\n$/, '');
    },
  }),
  merge_base: defineFunction({
    doc: 'The best common ancestor of some commits.',
    args: z.object({
      cwd,
      refs: commaList(operandArg).describe('The commits.'),
      octopus: flag('Of all of them together.'),
      is_ancestor: flag('Only tell whether the first is an ancestor of the second.'),
      independent: flag('Give those that no other of them leads to.'),
      fork_point: optional('Give the point at which the commit forked from this ref.'),
      ...optionArgs,
      ...endArgs,
      all: flag('Give the list of all that are equally good.'),
    }),
    async run(args, { host }) {
      const ways = given(
        args.octopus && '--octopus',
        args.is_ancestor && '--is-ancestor',
        args.independent && '--independent',
        args.fork_point && '--fork-point',
      );
      if (ways.length > 1)
        throw new UserError("Only one of 'octopus', 'independent', 'is_ancestor', and 'fork_point' is permitted");
      const words = given('merge-base', ...args.opts, args.all && '--all', ...ways, args.fork_point, ...args.refs);
      const result = await new Git(host, args, args.cwd).query(...words);
      if (args.is_ancestor && result.status === 1) return false;
      const commits = linesOf(checked(words, result).stdout);
      return args.is_ancestor || (args.all ? commits : commits[0]);
    },
  }),
  merge_tree: defineFunction({
    doc: 'What a merge of two commits would give, without making it.',
    args: z.object({
      cwd,
      ref1: operandArg.describe('One commit.'),
      ref2: operandArg.describe('The other.'),
      base: optional('Their common ancestor. By default, the best one.'),
      ...endArgs,
    }),
    async run({ ref1, ref2, ...args }, { host }) {
      const git = new Git(host, args, args.cwd);
      const base = args.base ?? (await git.ask('merge-base', ref1, ref2));
      if (base === undefined) throw new UserError(`Unable to determine merge base for ${ref1} and ${ref2}`);
      return git.read(['merge-tree', base, ref1, ref2]);
    },
  }),
};
