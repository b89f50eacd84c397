import { dirname } from 'node:path';
import { attributeChanges, defineState, hasChanges, type Plan, settled } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { setToChange } from '../managed/managed.ts';
import { applyContentStep, type ContentStep } from '../managed/write.ts';
import { listChanges } from './directory.ts';
import {
  type Existing,
  type FileFacts,
  inspectRecurse,
  type LinkFacts,
  type RecurseArgs,
  type RecurseFacts,
  recurseArgs,
} from './recurse-facts.ts';
import { removalSteps } from './strays.ts';

interface RecurseStep extends ContentStep {
  /** Its part of the preview's comment. */
  readonly would?: string;
}

const section = (path: string, text: string): string => `#### ${path} ####\n${text}`;

/** With `clean`, what is of the wrong kind is removed. */
function makeWay({ clean }: RecurseArgs, path: string, fault: string): RecurseStep {
  if (!clean) throw new UserError(section(path, fault));
  return { action: { do: 'remove', path }, changes: { [path]: { diff: 'Replaced' } } };
}

function folderSteps(args: RecurseArgs, { owner, root, files }: RecurseFacts, { path, old }: Existing): RecurseStep[] {
  // The machine's owner has moved this folder elsewhere. It gets our files, but neither owner nor mode.
  if (old?.kind === 'symlink') return [];
  const attributes = { uid: owner.uid, gid: owner.gid, mode: args.dir_mode };
  const exists = old?.kind === 'directory';
  const changes = exists ? attributeChanges(old, owner, args.dir_mode) : { directory: 'new' };
  if (!hasChanges(changes)) return [];
  const preview = { [path]: { [path]: changes } };
  const would = section(path, listChanges([{ listed: [path, changes] }]));
  if (exists) {
    const action = { do: path === root.path ? 'attributes' : 'linkAttributes', path, attributes } as const;
    return [{ action, changes: { [path]: { [path]: changes, ...changes } }, preview, would }];
  }
  const action = { do: 'folders', path, attributes } as const;
  if (path === root.path) {
    // Salt never reports this one as made, and previews it only if a file goes directly into it.
    const isPreviewed = files.length === 0 || files.some((file) => dirname(file.path) === path);
    return [isPreviewed ? { action, preview, would } : { action }];
  }
  const clearing = old ? [makeWay(args, path, `Specified location ${path} exists and is a file`)] : [];
  return [...clearing, { action, changes: preview, would }];
}

function fileSteps(args: RecurseArgs, { owner, fresh }: RecurseFacts, file: FileFacts): RecurseStep[] {
  const { path, old, mode, change } = file;
  const attributes = { uid: owner.uid, gid: owner.gid, mode };
  const would = section(path, setToChange(path));
  if (change === undefined) {
    const changes = attributeChanges(old ?? fresh, owner, old?.kind === 'symlink' ? undefined : mode);
    const action = { do: 'linkAttributes', path, attributes } as const;
    return hasChanges(changes) ? [{ action, changes: { [path]: changes }, would }] : [];
  }
  const { content, isSecret } = change;
  const kept = old?.kind === 'file' ? old : undefined;
  return [
    ...(old?.kind === 'directory' ? [makeWay(args, path, `Specified target ${path} is a directory`)] : []),
    {
      write: { path, content, attributes, replacesLink: true, backup: args.backup, isSecret },
      changes: { [path]: { diff: change.diff, ...attributeChanges(kept ?? fresh, owner, mode) } },
      preview: kept ? undefined : { [path]: { newfile: path } },
      would,
    },
  ];
}

function linkSteps(args: RecurseArgs, { owner }: RecurseFacts, link: LinkFacts): RecurseStep[] {
  const { path, old, target, oldTarget } = link;
  if (old && oldTarget === target && !hasChanges(attributeChanges(old, owner))) return [];
  const blocked = old !== undefined && old.kind !== 'symlink';
  if (blocked && !args.force_symlinks) {
    const noun = old.kind === 'directory' ? 'Directory' : 'File';
    throw new UserError(section(path, `${noun} exists where the symlink ${path} should be`));
  }
  return [
    ...(blocked ? [{ action: { do: 'remove', path } } as const] : []),
    {
      action: { do: 'symlink', path, target, attributes: { uid: owner.uid, gid: owner.gid } },
      changes: { [path]: { new: path } },
      would: section(path, `Symlink ${path} to ${target} is set for creation`),
    },
  ];
}

/** Nothing is done through a link that appears after the folders were inspected. */
function confined({ root, folders }: RecurseFacts): (step: RecurseStep) => RecurseStep {
  const followed = new Set(folders.filter(({ old }) => old?.kind === 'symlink').map(({ path }) => path));
  const rootOf = (path: string): string => {
    const folder = dirname(path);
    return folder === root.path || followed.has(folder) ? folder : rootOf(folder);
  };
  return ({ action, write, ...step }) => ({
    ...step,
    action: action && action.path !== root.path ? { ...action, root: rootOf(action.path) } : action,
    write: write && { ...write, root: rootOf(write.path) },
  });
}

function plan(args: RecurseArgs, facts: RecurseFacts): Plan<RecurseStep> {
  const { root, folders, files, links, strays, owner, unused } = facts;
  const copying = [
    ...[root, ...folders].flatMap((folder) => folderSteps(args, facts, folder)),
    ...files.flatMap((file) => fileSteps(args, facts, file)),
    ...links.flatMap((link) => linkSteps(args, facts, link)),
  ];
  const cleaned = {
    changes: { removed: strays.outermost },
    // Salt previews removals in the comment alone. Some change must be shown, or `onchanges` would miss them.
    preview: copying.length > 0 ? {} : undefined,
    would: section('removed', strays.outermost.join('\n')),
  };
  const cleaning = strays.all.length > 0 ? [...removalSteps(root.path, strays), cleaned] : [];
  const steps: RecurseStep[] = [...cleaning, ...copying.map(confined(facts))];
  if (steps.length === 0) return { ...settled(`The directory ${root.path} is in the correct state`), unused };
  const would = steps.flatMap((step) => step.would ?? []).join('\n\n');
  return { steps, would, did: `Recursively updated ${root.path}`, unmet: owner.missing, unused };
}

const recurse = defineState({
  doc: `Ensures that a directory holds the files of a salt:// folder, which may all be templates.

A binary file is copied as it is, so a templated folder may hold images. Only the files that may hold a sealed value are made private.

A symbolic link where the source has a file is replaced. Where the source has a folder, files are written through the link, but its target gets no owner or mode and is not cleaned.`,
  examples: [
    '/srv/www:\n  file.recurse:\n    - source: salt://web/site\n    - clean: True',
    `/etc/shop:
  file.recurse:
    - source: salt://shop/conf
    - template: jinja
    - user: shop
    - dir_mode: '0750'
    - file_mode: '0640'
    - exclude_pat: '*.md'`,
  ],
  args: recurseArgs,
  keywords: 'variables',
  reportsUnused: true,
  inspect: inspectRecurse,
  plan,
  apply: applyContentStep,
});

export const states = { recurse };
