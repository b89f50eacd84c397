import { withoutPassword } from '@saltern/kit';
import { matchesGlob } from '@saltern/text';
import { type LooseRecord, UserError } from '@saltern/values';
import type { LatestArgs } from './arguments.ts';
import { withoutLogin } from './logins.ts';
import { type Checkout, type Refs, type Revision, short } from './repository.ts';

/** Some git commands, with the sentences that announce and report them. */
export interface Action {
  readonly commands: readonly (readonly string[])[];
  readonly would?: string;
  readonly did?: string;
  readonly failure?: string;
  readonly changes?: LooseRecord;
}

/** Salt's way to join the sentences of a comment. */
export function sentences(parts: readonly (string | undefined)[]): string {
  const given = parts.filter(Boolean);
  return given.length > 1 ? `${given.join('. ')}.` : given.join('');
}

function passive(subject: string, done: string): Pick<Action, 'would' | 'did'> {
  return { would: `${subject} would be ${done}`, did: `${subject} was ${done}` };
}

const FETCH_FAILED =
  "Fetch failed. Set 'force_fetch' to True to force the fetch if the failure was due to not being able to " +
  'fast-forward. Output of the fetch command follows:\n\n';

type Remote = Pick<LatestArgs, 'name' | 'remote'>;

export function remoteActions({ name, remote }: Remote, { url }: Checkout): Action[] {
  if (url === withoutLogin(name)) return [];
  const commands = [['remote', url === undefined ? 'add' : 'set-url', '--', remote, name]];
  const change = url === undefined ? 'set to' : `changed from ${withoutPassword(url)} to`;
  const [subject, done] = [`Remote '${remote}'`, `${change} ${withoutPassword(withoutLogin(name))}`];
  return [{ commands, would: `${subject} would be ${done}`, did: `${subject} ${done}` }];
}

export function fetchAction({ name, remote }: Remote, options: string[], refspecs: string[]): Action {
  return {
    commands: [['fetch', ...options, '--', remote, ...refspecs]],
    would: `Remote '${remote}' would be fetched`,
    did: `${withoutPassword(name)} was fetched, resulting in updated refs`,
    failure: FETCH_FAILED,
  };
}

const namesUnder = (refs: Refs, prefix: string): string[] =>
  [...refs.keys()].flatMap((ref) => (ref.startsWith(prefix) && !ref.endsWith('^{}') ? [ref.slice(prefix.length)] : []));

function bareFetch(args: LatestArgs, refs: Refs, local: Checkout): Action[] {
  const prefixes = args.mirror ? ['refs/'] : ['refs/heads/', 'refs/tags/'];
  const compared = (all: Refs): string[] =>
    prefixes.flatMap((prefix) => namesUnder(all, prefix).map((name) => prefix + name));
  const names = args.mirror ? [...compared(refs), ...compared(local.refs)] : compared(refs);
  if (names.every((ref) => refs.get(ref) === local.refs.get(ref))) return [];
  const force = args.mirror || args.force_fetch ? '+' : '';
  const refspecs = prefixes.map((prefix) => `${force}${prefix}*:${prefix}*`);
  return [{ ...fetchAction(args, args.mirror ? ['--prune'] : [], refspecs), changes: { fetched: true } }];
}

/** What brings the remote's commits here. None of it touches the working tree. */
export function fetchActions(args: LatestArgs, refs: Refs, revision: Revision, local: Checkout): Action[] {
  const { remote, rev, depth } = args;
  const actions = remoteActions(args, local);
  if (args.bare || args.mirror) return [...actions, ...bareFetch(args, refs, local)];
  const own = { branch: `refs/remotes/${remote}/${rev}`, tag: `refs/tags/${rev}` };
  const isStale =
    (revision.kind === 'branch' && local.refs.get(own.branch) !== revision.commit) ||
    (revision.kind === 'tag' && local.refs.get(own.tag) !== refs.get(own.tag));
  const followed = (all: Refs): string[] =>
    namesUnder(all, 'refs/tags/').filter((tag) => matchesGlob(args.refspec_tag, tag));
  const gone = args.sync_tags ? followed(local.refs).filter((tag) => !refs.has(`refs/tags/${tag}`)) : [];
  if (gone.length > 0) {
    const words = passive('Each tag that the remote lacks', 'deleted');
    actions.push({ commands: [['tag', '-d', '--', ...gone]], ...words, changes: { deleted_tags: gone } });
  }
  // A shallow clone stays small only if no other branch or tag comes along.
  const takesTags = args.fetch_tags && !depth;
  const fresh = takesTags
    ? followed(refs).filter((tag) => refs.get(`refs/tags/${tag}`) !== local.refs.get(`refs/tags/${tag}`))
    : [];
  const lacksCommit = isStale || (local.commit === undefined && revision.commit !== undefined);
  if (!lacksCommit && fresh.length === 0) return actions;
  const tagSpec = (name: string): string => `+refs/tags/${name}:refs/tags/${name}`;
  const branchSpec = (name: string): string =>
    `${args.force_fetch ? '+' : ''}refs/heads/${name}:refs/remotes/${remote}/${name}`;
  const refspecs = [
    ...(lacksCommit && !depth ? [branchSpec(args.refspec_branch)] : []),
    ...(lacksCommit && revision.kind === 'branch' ? [branchSpec(rev)] : []),
    ...(lacksCommit && revision.kind === 'tag' ? [tagSpec(rev)] : []),
    ...(takesTags ? [tagSpec(args.refspec_tag)] : []),
  ];
  const fetch = fetchAction(args, args.refspec_tag === '*' ? [] : ['--no-tags'], refspecs);
  return [...actions, fresh.length > 0 ? { ...fetch, changes: { new_tags: fresh } } : fetch];
}

function refuseReset({ rev, branch }: LatestArgs, local: Checkout, commit: string): never {
  if (local.isDirty) {
    throw new UserError(
      `Repository would be updated from ${short(local.head)} to ${short(commit)}, but there are uncommitted changes. ` +
        "Set 'force_reset' to True (or 'remote-changes') to force this update and discard these changes.",
    );
  }
  const advice =
    branch === undefined && local.branch !== undefined && rev !== 'HEAD' && rev !== local.branch
      ? ` The desired rev (${rev}) differs from the name of the local branch (${local.branch}), if the desired rev is ` +
        `a branch name then a forced update could possibly be avoided by setting the 'branch' argument to '${rev}' instead.`
      : '';
  throw new UserError(
    `Repository would be updated to ${short(commit)}, but this is not a fast-forward merge. ` +
      `Set 'force_reset' to True to force this update.${advice}`,
  );
}

function switchAction(args: LatestArgs, branch: string, revision: Revision, local: Checkout, isFresh: boolean): Action {
  const force = args.force_checkout || args.force_reset === true;
  if (local.isDirty && !force) {
    throw new UserError(
      `Local branch '${local.branch}' has uncommitted changes. Set 'force_checkout' to True to discard them and proceed.`,
    );
  }
  const checkout = ['checkout', ...(force ? ['--force'] : [])];
  const changes = isFresh ? {} : { 'local branch': { old: local.branch ?? null, new: branch } };
  if (local.refs.has(`refs/heads/${branch}`)) {
    return { commands: [[...checkout, branch, '--']], ...passive(`Branch '${branch}'`, 'checked out'), changes };
  }
  const done = `checked out, with ${revision.label} as a starting point`;
  const words = isFresh ? { did: `Branch '${branch}' ${done}` } : passive(`New branch '${branch}'`, done);
  return { commands: [[...checkout, '-b', branch, revision.commit as string, '--']], ...words, changes };
}

function moveActions(
  args: LatestArgs,
  revision: Revision,
  local: Checkout,
  from: string | undefined,
  isFresh: boolean,
): Action[] {
  const commit = local.commit ?? (revision.commit as string);
  const commands = [['reset', '--hard', commit, '--']];
  const discarded = local.isDirty ? 'Uncommitted changes were discarded. ' : '';
  const [did, changes] = [`${discarded}Repository was hard-reset to ${revision.label}`, { 'forced update': true }];
  if (from === commit) {
    const would = 'Uncommitted changes would be discarded';
    return local.isDirty && args.force_reset === true ? [{ commands, would, did, changes }] : [];
  }
  if (isFresh || from === undefined) {
    const would = `Repository would be updated to ${short(commit)}`;
    return [{ commands, would, did: `Repository was reset to ${revision.label}` }];
  }
  const forwarded = `Repository was fast-forwarded to ${revision.label}`;
  const span = `from ${short(from)} to ${short(commit)}`;
  if (local.isDirty || local.isFastForward === false) {
    if (!args.force_reset) refuseReset(args, local, commit);
    const would = `Repository would be hard-reset ${span}`;
    // No commit is lost, so it is no forced update.
    if (local.isFastForward) return [{ commands, would, did: discarded + forwarded }];
    return [{ commands, would, did, changes }];
  }
  const would = `Repository would be ${local.isFastForward ? 'fast-forwarded' : 'updated'} ${span}`;
  return [{ commands: [['merge', '--ff-only', commit]], would, did: forwarded }];
}

function trackingActions({ remote, rev }: LatestArgs, branch: string, revision: Revision, upstream?: string): Action[] {
  const wanted = revision.kind === 'branch' ? `${remote}/${rev}` : undefined;
  if (revision.kind === 'head' || wanted === upstream) return [];
  if (wanted === undefined)
    return [{ commands: [['branch', '--unset-upstream']], ...passive('Tracking branch', 'unset') }];
  // `--set-upstream-to` would refuse a branch that a shallow clone does not follow.
  const commands = [
    ['config', `branch.${branch}.remote`, remote],
    ['config', `branch.${branch}.merge`, `refs/heads/${rev}`],
  ];
  return [{ commands, ...passive('Tracking branch', `${upstream ? 'updated' : 'set'} to ${wanted}`) }];
}

/** What brings the working tree to the revision. Throws where that would lose work without leave. */
export function checkoutActions(args: LatestArgs, revision: Revision, local: Checkout, isFresh: boolean): Action[] {
  if (args.bare || args.mirror || revision.commit === undefined || !(args.update_head || isFresh)) return [];
  const branch = args.branch ?? local.branch;
  const switches = branch !== undefined && branch !== local.branch;
  const isNew = switches && !local.refs.has(`refs/heads/${branch}`);
  const from = switches ? local.refs.get(`refs/heads/${branch}`) : local.head;
  const moves = [
    ...(switches ? [switchAction(args, branch, revision, local, isFresh)] : []),
    ...(isNew ? [] : moveActions(args, revision, { ...local, isDirty: local.isDirty && !switches }, from, isFresh)),
  ];
  const tracking = branch === undefined ? [] : trackingActions(args, branch, revision, local.upstream);
  const updatesSubmodules = args.submodules && (isFresh || moves.length > 0);
  return [
    ...moves,
    ...(isNew ? tracking.map(({ commands }) => ({ commands })) : tracking),
    ...(updatesSubmodules ? [SUBMODULES] : local.lacksSubmodules ? [MISSING_SUBMODULES] : []),
  ];
}

export const SUBMODULES: Action = { commands: [['submodule', 'update', '--init', '--recursive']] };

export const MISSING_SUBMODULES: Action = {
  ...SUBMODULES,
  ...passive('Each missing submodule', 'checked out'),
  changes: { submodules: 'checked out' },
};
