import { dirname, isAbsolute } from 'node:path';
import {
  absolutePath,
  arg,
  defineState,
  expandHome,
  findOwner,
  isDirectory,
  makedirsArg,
  modeArg,
  type Plan,
  refused,
  settled,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { type FileStep, noteNewName, parentsOf, renaming } from '../steps.ts';

const hardlink = defineState({
  doc: 'Ensures that a path is another name of the target file.',
  examples: ['/usr/local/bin/app-ctl:\n  file.hardlink:\n    - target: /usr/local/bin/app'],
  args: z.object({
    name: arg.text.describe('The link, by its absolute path.'),
    target: arg.text.describe('The file, by its absolute path.'),
    force: arg.flag.default(false).describe('Replace a file that is in the way. Another hard link is always replaced.'),
    makedirs: makedirsArg,
    user: arg.text.optional().describe('The owner of the folders that `makedirs` creates.'),
    group: arg.text.optional().describe('Their group.'),
    dir_mode: modeArg.optional().describe('Their mode.'),
  }),
  inspect(args, { host }) {
    const [path, target] = [absolutePath(args.name, host), expandHome(args.target, host)];
    if (!isAbsolute(target)) throw new UserError(`Specified target ${target} is not an absolute path`);
    const [old, wanted] = [host.files.linkStatus(path), host.files.linkStatus(target)];
    const hasParent = isDirectory(host.files, dirname(path));
    return { path, target, old, wanted, hasParent, owner: findOwner(host.accounts, args) };
  },
  plan({ force, makedirs, dir_mode }, { path, target, old, wanted, hasParent, owner }): Plan<FileStep> {
    if (wanted?.kind === 'directory') return refused(`Unable to hard link from directory ${target}`);
    if (old?.kind === 'directory') return refused(`Unable to hard link to directory ${path}`);
    if (old && old.inode === wanted?.inode && old.device === wanted.device) {
      const did = `Target of hard link ${path} is already pointing to ${target}`;
      return { ...settled(did), would: `The hard link ${path} is presently targetting ${target}` };
    }
    const isLink = old !== undefined && old.links > 1;
    if (old && !isLink && !force) {
      const would = `File or directory exists where the hard link ${path} should be. Did you mean to use force?`;
      return { ...refused(`File exists where the hard link ${path} should be`), would };
    }
    const action = { do: 'hardLink', path, target } as const;
    const link = renaming(target, { action, changes: { new: path }, preview: isLink ? { change: path } : undefined });
    const noParent = hasParent || makedirs ? undefined : `Directory ${dirname(path)} for hard link is not present`;
    return {
      steps: [parentsOf(path, { ...owner, mode: dir_mode }), ...link],
      would: isLink
        ? `Link ${path} target is set to be changed to ${target}`
        : `Hard link ${path} to ${target} is set for creation`,
      did: `${isLink ? 'Set target of' : 'Created new'} hard link ${path} -> ${target}`,
      unmet: wanted ? (owner.missing ?? noParent) : `Target ${target} for hard link does not exist`,
    };
  },
  apply: noteNewName,
});

export const states = { hardlink };
