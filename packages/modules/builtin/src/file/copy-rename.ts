import { basename, dirname, join } from 'node:path';
import {
  absolutePath,
  arg,
  asIfNew,
  attributeChanges,
  defineState,
  expandHome,
  findOwner,
  folderModeFor,
  type InspectContext,
  isDirectory,
  isWithin,
  makedirsArg,
  modeArg,
  type Owner,
  ownerArgs,
  type Plan,
  refused,
  refuseSystemFolder,
  refuseToAdopt,
  settled,
  withoutEndSlash,
} from '@saltern/kit';
import * as z from 'zod';
import { type FileStep, noteNewName, parentsOf, renaming } from './steps.ts';

const transferArgs = {
  name: arg.text.describe('Where it goes, by its absolute path.'),
  source: arg.text.describe('A file or directory on the minion.'),
  force: arg.flag.default(false).describe('Replace what is at `name`.'),
  makedirs: makedirsArg,
};

function inspectTransfer(from: string, to: string, force: boolean, { host: { files } }: InspectContext) {
  if (force) refuseSystemFolder(files, to, 'remove');
  const [realFrom, realTo] = [files.realPath(from, 'any'), join(files.realPath(dirname(to)), basename(to))];
  // Replacing the one would destroy the other.
  const overlaps = isWithin(realTo, realFrom) || isWithin(realFrom, realTo);
  const hasParent = isDirectory(files, dirname(to));
  return { from, to, source: files.linkStatus(from), old: files.linkStatus(to), hasParent, overlaps };
}

/** The plan, unless what is at either end stops it. */
function unlessStopped(
  { force, makedirs }: z.output<z.ZodObject<typeof transferArgs>>,
  { from, to, old, overlaps, hasParent }: ReturnType<typeof inspectTransfer>,
  plan: Plan<FileStep>,
): Plan<FileStep> {
  if (old && !force) return settled(`The target file "${to}" exists and will not be overwritten`);
  if (overlaps) return refused(`"${from}" and "${to}" are the same, or one lies in the other`);
  const noParent = hasParent || makedirs ? undefined : `The target directory ${dirname(to)} is not present`;
  return { ...plan, unmet: plan.unmet ?? noParent };
}

const rename = defineState({
  doc: `Moves a file or directory of the minion, if it is still there.

A folder that moves to another disk appears there whole or not at all.`,
  examples: ['/srv/shop:\n  file.rename:\n    - source: /var/www/shop'],
  args: z.object(transferArgs),
  inspect({ name, source, force }, context) {
    const from = withoutEndSlash(expandHome(source, context.host));
    refuseSystemFolder(context.host.files, from, 'remove');
    if (context.host.files.linkStatus(from)?.kind === 'symlink') refuseToAdopt(context.host.files, from);
    return inspectTransfer(from, withoutEndSlash(absolutePath(name, context.host)), force, context);
  },
  plan(args, transfer): Plan<FileStep> {
    const { from, to, source } = transfer;
    if (source === undefined) return settled(`Source file "${from}" has already been moved out of place`);
    const moving = renaming(from, { action: { do: 'move', from, path: to }, changes: { [to]: from }, preview: {} });
    return unlessStopped(args, transfer, {
      steps: [parentsOf(to), ...moving],
      would: `File "${from}" is set to be moved to "${to}"`,
      did: `Moved "${from}" to "${to}"`,
    });
  },
  apply: noteNewName,
});

const copy = defineState({
  doc: `Copies a file or directory of the minion, unless something is there already. With \`force\` it does so every time.

A folder appears whole or not at all. The symbolic links in it are copied as links.`,
  examples: ['/etc/app.conf:\n  file.copy:\n    - source: /usr/share/app/default.conf'],
  args: z.object({
    ...transferArgs,
    preserve: arg.flag.default(false).describe("Keep the source's owner and mode, in place of those given here."),
    ...ownerArgs,
    mode: modeArg.optional().describe("The mode of the copy; else the source's."),
    dir_mode: modeArg.optional().describe('The mode of the folders that `makedirs` creates; else derived from `mode`.'),
    subdir: arg.flag.default(false).describe('Copy a file into the directory `name`.'),
  }),
  inspect(args, context) {
    const { files, accounts } = context.host;
    const [from, name] = [expandHome(args.source, context.host), absolutePath(args.name, context.host)];
    const source = files.status(from);
    const to = args.subdir && source?.kind === 'file' ? join(name, basename(from)) : withoutEndSlash(name);
    const transfer = inspectTransfer(from, to, args.force, context);
    const comparable = args.force && source?.kind === 'file' && transfer.old?.kind === 'file';
    const identical = comparable && files.digest(from, 'sha256') === files.digest(to, 'sha256');
    const owner: Owner = args.preserve ? {} : findOwner(accounts, args);
    return { ...transfer, source, owner, identical, fresh: asIfNew(context.host) };
  },
  plan(args, facts): Plan<FileStep> {
    const { from, to, source, owner, identical } = facts;
    if (source === undefined) return refused(`Source file "${from}" is not present`);
    const mode = args.preserve ? undefined : args.mode;
    const parents = parentsOf(to, { uid: owner.uid, gid: owner.gid, mode: args.dir_mode ?? folderModeFor(mode) });
    const copying = renaming(from, {
      action: { do: 'copy', from, path: to, options: { keepsOwner: args.preserve, owner, mode } },
      changes: { [to]: from, ...attributeChanges({ ...facts.fresh, mode: source.mode }, owner, mode) },
      preview: {},
    });
    return unlessStopped(args, facts, {
      steps: [parents, ...copying],
      would: `File "${from}" is set to be copied to "${to}"`,
      did: `Copied "${from}" to "${args.subdir ? args.name : to}"${identical ? ' - files are identical but force flag is set' : ''}`,
      unmet: owner.missing,
    });
  },
  apply: noteNewName,
});

export const states = { copy, rename };
