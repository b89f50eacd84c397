import {
  arg,
  argsInOrder,
  defineState,
  type Plan,
  planned,
  refused,
  type Step,
  settled,
  step,
  withoutPassword,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import type * as z from 'zod';
import { type Action, fetchAction, MISSING_SUBMODULES, remoteActions, SUBMODULES, sentences } from './actions.ts';
import { checkoutArgs, cloneArgs } from './arguments.ts';
import { clone, cloneChanges, gitFor, missingForGit, planClone, runActions, waitingFor } from './cloning.ts';
import { folderArg, Git, given, operandArg, userArgs } from './command.ts';
import * as repository from './repository.ts';
import { checkoutReversal } from './reversal.ts';

const cloned = defineState({
  doc: 'Clones a repository once, and never fetches it again.',
  examples: ['https://git.example.com/shop.git:\n  git.cloned:\n    - target: /srv/shop'],
  reversal: checkoutReversal,
  args: argsInOrder('name target branch user password identity https_user https_pass', {
    ...cloneArgs,
    branch: operandArg.optional().describe('The branch to have checked out.'),
  }),
  async inspect(args, { host }) {
    const git = gitFor(host, args).in(args.target);
    const [unmet, kind] = [missingForGit(host, args), repository.targetKind(git, args.target)];
    const branch = !unmet && kind === 'repository' && args.branch ? await repository.currentBranch(git) : undefined;
    return { unmet, kind, branch };
  },
  plan(args, { unmet, kind, branch }): Plan<Step & { readonly args: typeof args; readonly clones: boolean }> {
    const [url, { target }] = [withoutPassword(args.name), args];
    if (unmet) return waitingFor(unmet);
    if (kind !== 'repository') {
      const plan = planClone(args, kind, { args, clones: true, changes: cloneChanges(args, kind) });
      const place = `cloned to ${target}${args.branch ? ` with branch '${args.branch}'` : ''}`;
      return plan.fails ? plan : { ...plan, would: `${url} would be ${place}`, did: `${url} ${place}` };
    }
    const exists = `Repository already exists at ${target}`;
    if (branch === args.branch) return settled(branch ? `${exists} and is checked out to branch '${branch}'` : exists);
    const steps = [{ args, clones: false, changes: { branch: { old: branch ?? null, new: args.branch } } }];
    return { steps, would: `Branch would be changed to '${args.branch}'`, did: `Branch changed to '${args.branch}'` };
  },
  async apply({ args, clones }, { host }) {
    const git = gitFor(host, args);
    if (clones) await clone(git, args, args.branch ? [`--branch=${args.branch}`] : []);
    else await git.in(args.target).run(['checkout', args.branch as string, '--']);
  },
});

const DETACHED_ORDER = `name rev target remote user password force_clone force_checkout fetch_remote hard_reset submodules
  identity https_user https_pass`;

const detachedArgs = argsInOrder(DETACHED_ORDER, {
  ...checkoutArgs,
  rev: operandArg.describe('The branch, tag or commit.'),
  fetch_remote: arg.flag.default(true).describe('With False, an existing clone looks only at its own refs.'),
  hard_reset: arg.flag.default(false).describe('Discard uncommitted changes before checking out.'),
});

interface DetachedStep extends Step {
  readonly args: z.output<typeof detachedArgs>;
  readonly commit: string;
  readonly local?: repository.Checkout;
  readonly actions: readonly Action[];
}

const detached = defineState({
  doc: `Clones a repository, and keeps a revision checked out with a detached HEAD.

With an annotated tag it settles on the tag's commit.`,
  examples: ['https://git.example.com/shop.git:\n  git.detached:\n    - target: /srv/shop\n    - rev: v1.2.0'],
  reversal: checkoutReversal,
  args: detachedArgs,
  async inspect(args, { host }) {
    const unmet = missingForGit(host, args);
    if (unmet) return unmet;
    const git = gitFor(host, args);
    const kind = repository.targetKind(git, args.target);
    const isLocal = kind === 'repository' && (!args.fetch_remote || /^[0-9a-f]{40}$/.test(args.rev));
    const revision = isLocal
      ? { kind: 'commit' as const, commit: args.rev, label: args.rev }
      : repository.findRevision(await repository.remoteRefs(git, args.name), args.rev, args.remote);
    if (revision?.commit === undefined)
      throw new UserError(`No revision matching '${args.rev}' exists in the remote repository`);
    const local =
      kind === 'repository' ? await repository.inspectCheckout(git.in(args.target), args, revision) : undefined;
    return { kind, local, commit: local?.commit ?? revision.commit };
  },
  plan(args, facts): Plan<DetachedStep> {
    if (typeof facts === 'string') return waitingFor(facts);
    const [{ kind, local, commit }, { target }] = [facts, args];
    if (local === undefined) return planClone(args, kind, { args, commit, actions: [], preview: {} });
    const resets = args.hard_reset && local.isDirty;
    if (local.head === commit && !resets && !local.lacksSubmodules)
      return settled(`Commit ID ${commit} is already checked out at ${target}`);
    const refspecs = [`+refs/heads/*:refs/remotes/${args.remote}/*`, '+refs/tags/*:refs/tags/*'];
    const reset = { commands: [['reset', '--hard']], did: 'Repository was reset to HEAD before checking out revision' };
    const actions: Action[] = [
      ...remoteActions(args, local),
      ...(local.commit === undefined && args.fetch_remote ? [fetchAction(args, [], refspecs)] : []),
      ...(resets ? [reset] : []),
    ];
    const would = `Commit ID ${commit} would be checked out at ${target}`;
    return { steps: [{ args, commit, local, actions }], would, did: '' };
  },
  async apply({ args, commit, local, actions }, { host }) {
    const git = gitFor(host, args).in(args.target);
    const made = local ? undefined : await clone(git.in('/'), args, [`--origin=${args.remote}`]);
    const commands = [given('checkout', '--detach', args.force_checkout && '--force', commit, '--')];
    const all = [...actions, { commands, did: `Commit ID ${commit} was checked out at ${args.target}` }];
    await runActions(git, args.submodules ? [...all, SUBMODULES] : all);
    const head = await repository.commitOf(git, 'HEAD');
    const inPlace = local?.lacksSubmodules ? MISSING_SUBMODULES.changes : {};
    const changes = head === local?.head ? inPlace : { HEAD: { old: local?.head ?? null, new: head } };
    return { changes, comment: sentences([made, ...all.map(({ did }) => did)]) };
  },
});

export const initArgs = {
  template: folderArg.optional().describe("The folder of git's templates."),
  separate_git_dir: folderArg.optional().describe('Where to keep the repository, apart from the working tree.'),
  shared: arg.text.optional().describe('Who may write to the repository, as `git init --shared` takes it.'),
  ...userArgs,
};

export function initOptions(args: z.output<z.ZodObject<typeof initArgs>> & { readonly bare: boolean }): string[] {
  const { bare, template, separate_git_dir, shared } = args;
  const valued = { template, 'separate-git-dir': separate_git_dir, shared: shared?.toLowerCase() };
  return given(bare && '--bare', ...Object.entries(valued).map(([name, value]) => !!value && `--${name}=${value}`));
}

const present = defineState({
  doc: 'Creates an empty repository.',
  examples: ['/srv/git/shop.git:\n  git.present:\n    - user: git'],
  undoable: 'yes',
  args: argsInOrder('name force bare', {
    name: folderArg.describe('The folder.'),
    force: arg.flag.default(false).describe('Empty a folder that holds files but no repository.'),
    bare: arg.flag.default(true).describe('Make a bare repository.'),
    ...initArgs,
  }),
  inspect: (args, { host }) => ({
    unmet: missingForGit(host, args),
    kind: repository.targetKind(new Git(host, args), args.name),
  }),
  plan(args, { unmet, kind }) {
    const { name, bare, force } = args;
    if (kind === 'bare' || kind === 'repository') return settled('');
    if (kind === 'file' || (kind === 'occupied' && !force)) {
      return refused(
        `Target '${name}' exists, is non-empty, and is not a git repository. Set 'force' to True to empty it.`,
      );
    }
    const [what, empties] = [`${bare ? 'bare ' : ''}repository`, kind === 'occupied'];
    const emptying = step.later(({ host }) => repository.contentsOf(host.files, name).map(step.remove));
    const init = step.later(({ host }) => {
      const git = new Git(host, args);
      return [git.step(['init', ...initOptions(args), '--', git.pathOf(name)])];
    });
    const words = { would: `New ${what} would be created`, did: `Initialized ${what} in ${name}`, unmet };
    const changes = { new: name, 'forced init': empties || undefined };
    const touches = given(name, args.separate_git_dir);
    return planned([empties && { ...emptying, touches: [] }, { ...init, touches }], { ...words, changes });
  },
});

export const states = { cloned, detached, present };
