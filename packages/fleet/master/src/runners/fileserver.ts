import { arg } from '@saltern/arguments';
import { type Backend, backendsAmong, type FileTree } from '@saltern/tree';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { type RunnerContext, RunnerResult, type Runners, runnersNeeding } from './define.ts';

const NEEDS = ['settings', 'trees'] as const;
const defineRunner = runnersNeeding(...NEEDS);

type Context = RunnerContext<(typeof NEEDS)[number]>;

const names = z
  .union([arg.text, z.array(arg.text)])
  .transform((given) => [given].flat().flatMap((text) => text.split(',')));
const saltenv = arg.text.default('base').describe('The environment.');
const backend = names.optional().describe('Only these backends, or all but those with a `-` in front.');

function chosenBackends(given: readonly string[] | undefined, { settings }: RunnerContext<'settings'>): Backend[] {
  const configured = backendsAmong(settings.fileserver_backend);
  const words = (given ?? []).map((word) => word.trim());
  const wanted = words.filter((word) => !word.startsWith('-'));
  const unwanted = backendsAmong(words.map((word) => word.slice(1)));
  return configured.filter((name) =>
    wanted.length > 0 ? backendsAmong(wanted).includes(name) : !unwanted.includes(name),
  );
}

const filesOf = (given: readonly string[] | undefined, context: Context): FileTree =>
  context.trees.files(chosenBackends(given, context));

const listing = (doc: string, part: 'files' | 'directories' | 'symlinks') =>
  defineRunner({
    doc,
    worksIdle: true,
    args: z.object({ saltenv, backend }),
    async run(args, context) {
      const found = (await filesOf(args.backend, context).list(args.saltenv))[part];
      return part === 'symlinks' ? new Map(found as ReadonlyMap<string, string>) : (found as readonly string[]);
    },
  });

export const fileserverRunners: Runners = {
  'fileserver.update': defineRunner({
    doc: 'Fetches the gitfs remotes now; False, with status 1, if one could not be. The file roots need no update.',
    examples: ['salt-run fileserver.update'],
    worksIdle: true,
    args: z.object({ backend, remotes: names.optional().describe('Only the remotes with these names or URLs.') }),
    async run(args, context) {
      const git = chosenBackends(args.backend, context).includes('gitfs') ? await context.trees.git() : undefined;
      const all = git?.sources.gitfs ?? [];
      const remotes = args.remotes?.flatMap((wanted) => {
        const fitting = all.filter(({ name, access }) => name === wanted || access.url === wanted);
        if (fitting.length === 0) throw new UserError(`No gitfs remote is called '${wanted}'`);
        return fitting;
      });
      const outcomes = await Promise.all((remotes ?? all).map(({ mirror }) => git?.update(mirror)));
      return outcomes.includes('failed') ? new RunnerResult(false, { retcode: 1 }) : true;
    },
  }),

  'fileserver.clear_cache': defineRunner({
    doc:
      "Drops this master's cache of files from git. The mirrors stay, and so all is still served. A file " +
      'that is not used for a day leaves the cache by itself.',
    worksIdle: true,
    args: z.object({ backend }),
    async run(args, context) {
      if (!chosenBackends(args.backend, context).includes('gitfs')) return 'No cache was cleared';
      await (await context.trees.git())?.sources.clearFiles();
      return new Map([['cleared', ['The gitfs fileserver cache was successfully cleared']]]);
    },
  }),

  'fileserver.envs': defineRunner({
    doc: 'The environments of the file server.',
    examples: ['salt-run fileserver.envs'],
    worksIdle: true,
    args: z.object({ backend, sources: arg.flag.default(false).describe("Give each backend's environments apart.") }),
    async run(args, context) {
      if (!args.sources) return filesOf(args.backend, context).environments();
      const each = chosenBackends(args.backend, context).map(
        async (name): Promise<[string, string[]]> => [name, [...(await filesOf([name], context).environments())]],
      );
      return new Map(await Promise.all(each));
    },
  }),

  'fileserver.file_list': {
    ...listing('The files that an environment serves.', 'files'),
    examples: ['salt-run fileserver.file_list saltenv=base'],
  },
  'fileserver.dir_list': listing('The folders of an environment.', 'directories'),
  'fileserver.symlink_list': listing("An environment's symbolic links, each with its target.", 'symlinks'),

  'git_pillar.update': defineRunner({
    doc: 'Fetches the remotes of the `git` pillar now. For each: True if it changed, None if not, False if it failed.',
    examples: ['salt-run git_pillar.update'],
    worksIdle: true,
    args: z.object({
      branch: arg.text.optional().describe('Only the remotes with this branch.'),
      repo: arg.text.optional().describe('Only the remotes with this URL or name.'),
    }),
    async run({ branch, repo }, { trees }) {
      const git = await trees.git();
      const remotes = (git?.sources.pillar ?? []).filter(
        (remote) =>
          (branch ?? remote.branch) === remote.branch && (!repo || repo === remote.access.url || repo === remote.name),
      );
      if (remotes.length === 0) {
        const isNarrowed = branch !== undefined || repo !== undefined;
        throw new UserError(
          isNarrowed
            ? 'Specified git branch/repo not found in ext_pillar config'
            : 'No git_pillar remotes are configured',
        );
      }
      const outcomes = await Promise.all(remotes.map(({ mirror }) => git?.update(mirror)));
      const results = outcomes.map((outcome) => (outcome === 'same' ? null : outcome === 'changed'));
      const value = new Map(remotes.map(({ id }, index) => [id, results[index] ?? null]));
      return new RunnerResult(value, { retcode: Number(outcomes.includes('failed')) });
    },
  }),
};
