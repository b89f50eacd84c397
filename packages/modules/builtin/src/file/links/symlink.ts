import { dirname } from 'node:path';
import {
  absolutePath,
  arg,
  argsInOrder,
  canonical,
  defineState,
  findOwner,
  groupName,
  type InspectContext,
  isDirectory,
  makedirsArg,
  modeArg,
  ownerArgs,
  type Plan,
  recentAccounts,
  refused,
  refuseSystemFolder,
  settled,
  userName,
  windowsArgs,
  withoutEndSlash,
} from '@saltern/kit';
import type * as z from 'zod';
import { backupPlace, type FileStep, noteNewName, parentsOf, renaming } from '../steps.ts';

const symlinkArgs = argsInOrder(
  `name target force backupname makedirs user group mode win_owner win_perms win_deny_perms win_inheritance atomic
  disallow_copy_and_unlink inherit_user_and_group follow_symlinks`,
  {
    name: arg.text.describe('The link, by its absolute path.'),
    target: arg.text
      .refine((target) => target !== '', 'must not be empty')
      .describe('What it points to. That need not exist.'),
    force: arg.flag.default(false).describe('Remove a file or directory that is in the way.'),
    backupname: arg.text
      .nullable()
      .optional()
      .describe('Move what is in the way to this path, or to this name beside it.'),
    makedirs: makedirsArg,
    ...ownerArgs,
    mode: modeArg.optional().describe('The mode of the folders that `makedirs` creates.'),
    inherit_user_and_group: arg.flag
      .default(false)
      .describe('A link that exists keeps its owner, unless one is given.'),
    atomic: arg.flag.default(false).describe('As `force`, for a file. A link is always put in place in one step.'),
    disallow_copy_and_unlink: arg.flag.default(false).describe('Fail if `backupname` is on another file system.'),
    follow_symlinks: arg.flag.default(true).describe('Makes no difference: a link at `name` is never followed.'),
    ...windowsArgs,
  },
);

type SymlinkArgs = z.output<typeof symlinkArgs>;

type Facts = ReturnType<typeof inspect>;

const isSameTarget = (one: string, other: string): boolean => one === other || canonical(one) === canonical(other);

function inspect(args: SymlinkArgs, context: InspectContext) {
  const { files } = context.host;
  const accounts = recentAccounts(context);
  const path = withoutEndSlash(absolutePath(args.name, context.host));
  const old = files.linkStatus(path);
  const given = findOwner(accounts, args);
  const inherited = args.inherit_user_and_group && old?.kind === 'symlink' ? old : undefined;
  const uid = given.uid ?? inherited?.uid ?? context.host.process.uid;
  const gid = given.gid ?? inherited?.gid ?? accounts.user(uid)?.gid ?? context.host.process.gid;
  const noUser = given.user !== undefined && given.uid === undefined && `User ${given.user} does not exist`;
  const noGroup = given.group !== undefined && given.gid === undefined && `Group ${given.group} does not exist`;
  const wanted = `${given.user ?? userName(accounts, uid)}:${given.group ?? groupName(accounts, gid)}`;
  const isAsWanted = old?.uid === uid && old.gid === gid && !noUser && !noGroup;
  const isInTheWay = old !== undefined && old.kind !== 'symlink';
  const oldTarget = old?.kind === 'symlink' ? files.linkTarget(path) : undefined;
  // To move a folder of the system aside and link it to another disk is an old practice; to remove it is not.
  const mayBeMeant = !args.name.endsWith('/') && !(isInTheWay && args.force && args.backupname === undefined);
  if (!mayBeMeant && path !== '/' && !(oldTarget && isSameTarget(oldTarget, args.target)))
    refuseSystemFolder(files, path, 'remove');

  return {
    path,
    old,
    oldTarget,
    hasParent: old !== undefined || isDirectory(files, dirname(path)),
    backup: isInTheWay && args.backupname !== undefined ? backupPlace(files, path, args.backupname) : undefined,
    owner: { uid, gid, missing: [noUser, noGroup].filter(Boolean).join('. ') || undefined },
    /** Each as `user:group`. */
    ownership: {
      old: old && !isAsWanted ? `${userName(accounts, old.uid)}:${groupName(accounts, old.gid)}` : wanted,
      wanted,
    },
  };
}

function planOwnership({ path, old, owner, ownership }: Facts): Plan<FileStep> {
  if (old?.uid === owner.uid && old?.gid === owner.gid && owner.missing === undefined) {
    return settled(`Symlink ${path} is present and owned by ${ownership.wanted}`);
  }
  const action = { do: 'linkAttributes', path, attributes: owner } as const;
  return {
    steps: [{ action, changes: { ownership: ownership.wanted }, preview: { ownership: ownership.old } }],
    would:
      `The symlink ${path} is present, but the ownership of the symlink would be changed ` +
      `from ${ownership.old} to ${ownership.wanted}`,
    did: `Set ownership of symlink ${path} to ${ownership.wanted}`,
    unmet: owner.missing,
  };
}

/** The plan for a link where a file or a directory is. `creation` is that for a free path. */
function planReplacement(args: SymlinkArgs, { path, old, backup }: Facts, creation: Plan<FileStep>): Plan<FileStep> {
  const isFolder = old?.kind === 'directory';
  const purpose = `to make way for a new symlink targeting ${args.target}`;
  const steps = creation.steps.map((step) => ({ ...step, preview: {} }));
  if (backup) {
    const paths = `${path} -> ${args.target} - backup: ${backup.path}`;
    if (backup.exists && !args.force) return refused(`Symlink & backup dest exists and Force not set. ${paths}`);
    const action = { do: 'move', from: path, path: backup.path, mayCopy: !args.disallow_copy_and_unlink } as const;
    const would = `The file or directory ${path} is set to be moved to ${backup.path} ${purpose}`;
    return { ...creation, steps: [...renaming(path, { action }), ...steps], would };
  }
  if (args.force || (args.atomic && !isFolder)) {
    const removal: FileStep[] = isFolder ? [{ action: { do: 'remove', path } }] : [];
    const would = `The file or directory ${path} is set for removal ${purpose}`;
    return { ...creation, steps: [...removal, ...steps], would };
  }
  return {
    ...refused(`${isFolder ? 'Directory' : 'File'} exists where the symlink ${path} should be`),
    would: `File or directory exists where the symlink ${path} should be. Did you mean to use force?`,
  };
}

function plan(args: SymlinkArgs, facts: Facts): Plan<FileStep> {
  const { path, old, oldTarget, owner, hasParent } = facts;
  const { target, makedirs, mode } = args;
  if (canonical(path) === '/') return refused('Refusing to replace "/"');
  if (oldTarget !== undefined && isSameTarget(oldTarget, target)) return planOwnership(facts);

  const link: FileStep = { action: { do: 'symlink', path, target, attributes: owner }, changes: { new: path } };
  const would = `Symlink ${path} to ${target} is set for creation`;
  const creation = { steps: [link], would, did: `Created new symlink ${path} -> ${target}`, unmet: owner.missing };
  if (oldTarget !== undefined) {
    const steps = [{ ...link, preview: { change: path } }];
    return { ...creation, steps, would: `Link ${path} target is set to be changed to ${target}` };
  }
  if (old) return planReplacement(args, facts, creation);
  if (hasParent) return creation;
  if (makedirs) {
    const steps = [parentsOf(path, { ...owner, mode }), link];
    return { ...creation, steps, would: `${would}\n${dirname(path)} will be created` };
  }
  const unmet = `Directory ${dirname(path)} for symlink is not present`;
  return { ...creation, would: `${would}\n${unmet}`, unmet };
}

const symlink = defineState({
  doc: `Ensures that a symbolic link exists and points to the target. One that points elsewhere is changed in one step.

An empty \`target\` is refused. So is an empty \`backupname\` when something is in the way.`,
  examples: ['/opt/app/current:\n  file.symlink:\n    - target: /opt/app/2.1'],
  args: symlinkArgs,
  inspect,
  plan,
  apply: noteNewName,
});

export const states = { symlink };
