import { type Applied, type Context, defineState, type Plan, type ReadContext, type Step, settled } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { type Action, checkoutActions, fetchActions, sentences } from './actions.ts';
import { type LatestArgs, latestArgs } from './arguments.ts';
import { changesOf, clone, cloneChanges, gitFor, missingForGit, planClone, runActions, waitingFor } from './cloning.ts';
import * as repository from './repository.ts';
import { checkoutReversal } from './reversal.ts';

type Facts = Exclude<Awaited<ReturnType<typeof inspect>>, string>;

interface LatestStep extends Step {
  readonly args: LatestArgs;
  readonly facts: Facts;
  readonly fetches: readonly Action[];
}

/** A text says what is missing for git to run. */
async function inspect(args: LatestArgs, { host }: ReadContext) {
  const isBare = args.bare || args.mirror;
  if (isBare && args.rev !== 'HEAD')
    throw new UserError("'rev' is not compatible with the 'mirror' and 'bare' arguments");
  const missing = missingForGit(host, args);
  if (missing) return missing;
  const git = gitFor(host, args);
  const refs = await repository.remoteRefs(git, args.name);
  const revision = repository.findRevision(refs, args.rev, args.remote);
  if (revision === undefined) throw new UserError(`No revision matching '${args.rev}' exists in the remote repository`);
  if (args.depth && revision.kind === 'commit') {
    throw new UserError(
      "When 'depth' is used, 'rev' must be set to the name of a branch or tag on the remote repository",
    );
  }
  const kind = repository.targetKind(git, args.target);
  const isThere = kind === (isBare ? 'bare' : 'repository');
  const local = isThere ? await repository.inspectCheckout(git.in(args.target), args, revision) : undefined;
  return { kind, refs, revision, local };
}

const upToDate = ({ target }: LatestArgs): string => `Repository ${target} is up-to-date`;

function plan(args: LatestArgs, facts: Facts | string): Plan<LatestStep> {
  if (typeof facts === 'string') return waitingFor(facts);
  const { kind, refs, revision, local } = facts;
  if (local === undefined) return planClone<LatestStep>(args, kind, { args, facts, fetches: [] });
  const fetches = fetchActions(args, refs, revision, local);
  const moves = checkoutActions(args, revision, local, false);
  const actions = [...fetches, ...moves];
  if (actions.length === 0) {
    const advice = ", but with uncommitted changes. Set 'force_reset' to True to purge uncommitted changes.";
    return settled(upToDate(args) + (local.isDirty ? advice : ''));
  }
  const wanted = local.commit ?? revision.commit;
  const preview =
    moves.length > 0 && wanted !== local.head
      ? { revision: { old: local.head ?? null, new: wanted } }
      : changesOf(actions);
  return { steps: [{ args, facts, fetches, preview }], would: sentences(actions.map(({ would }) => would)), did: '' };
}

function cloneOptions({ mirror, bare, remote, depth, rev }: LatestArgs): string[] {
  const layout = mirror ? ['--mirror'] : bare ? ['--bare'] : [];
  const shallow = depth ? [`--depth=${depth}`, ...(rev === 'HEAD' ? [] : [`--branch=${rev}`])] : [];
  return [...layout, ...(remote === 'origin' ? [] : [`--origin=${remote}`]), ...shallow];
}

async function apply({ args, facts, fetches }: LatestStep, { host }: Context): Promise<Applied> {
  const { kind, revision, local: before } = facts;
  const git = gitFor(host, args).in(args.target);
  const layout = args.mirror ? ' as mirror' : args.bare ? ' as bare repository' : '';
  const cloned = before ? undefined : (await clone(git.in('/'), args, cloneOptions(args))) + layout;
  await runActions(git, fetches);
  // Only now that the commit is here can it be told whether the branch can move forward to it.
  const local = await repository.inspectCheckout(git, args, revision);
  if (revision.commit !== undefined && local.commit === undefined) {
    throw new UserError(`Revision '${args.rev}' does not exist in clone`);
  }
  const moves = checkoutActions(args, revision, local, before === undefined);
  await runActions(git, moves);
  const [actions, head] = [[...fetches, ...moves], await repository.commitOf(git, 'HEAD')];
  const moved = head === before?.head ? undefined : { old: before?.head ?? null, new: head };
  const done = sentences([cloned, ...actions.map(({ did }) => did)]);
  return {
    changes: { ...(before ? {} : cloneChanges(args, kind)), ...changesOf(actions), revision: moved },
    comment: moved || cloned ? done : `${upToDate(args)}\n\nChanges made: ${done}`,
  };
}

const latest = defineState({
  doc: `Clones a repository and keeps it at a branch, tag or commit. Local work is lost only to a \`force_\` argument.

A login in \`https_user\` and \`https_pass\`, or in the address, reaches git through its environment. It is offered to the repository's own server alone, and is not stored in the clone. \`identity\` takes paths on the minion, and no \`salt://\` addresses. Unless \`user\` names somebody else, git is not run through a link that another user planted.

New tags are fetched, and missing submodules checked out, even while HEAD stays. \`rev: None\`, which is what a missing value renders to, fails the state. The state works on its \`target\` alone: variables such as \`GIT_DIR\` are not passed on.`,
  examples: [
    'https://git.example.com/shop.git:\n  git.latest:\n    - target: /srv/shop\n    - rev: main',
    `shop release:
  git.latest:
    - name: git@git.example.com:shop.git
    - target: /srv/shop
    - rev: v2.1
    - user: shop
    - identity: /home/shop/.ssh/deploy_key
    - force_reset: True`,
  ],
  reversal: checkoutReversal,
  args: latestArgs,
  inspect({ rev, ...args }, context) {
    // None is what a missing value renders to, and must not deploy whatever the remote has at its HEAD.
    if (rev === null) throw new UserError("'None' is not a valid value for the 'rev' argument");
    return inspect({ ...args, rev }, context);
  },
  plan: (args, facts) => plan(args as LatestArgs, facts),
  apply,
});

export const states = { latest };
