import {
  type ApplyContext,
  arg,
  defineResource,
  defineState,
  isDirectory,
  planned,
  type ReadContext,
  settled,
} from '@saltern/kit';
import { repr } from '@saltern/values';
import * as z from 'zod';
import { missingProgram } from '../missing-program.ts';
import * as acl from './entries.ts';
import { type AclStep, reversal, setAcls } from './setting.ts';

const name = arg.text.describe('The file or folder.');
const recurse = arg.flag.default(false).describe('For all below it too. Symbolic links are not followed.');
const force = arg.flag.default(false).describe('Whenever a change is needed, remove all other entries too.');
const SETTLED = 'Permissions are in the desired state';

type Survey = Awaited<ReturnType<typeof survey>>;
type Target = Readonly<{ name: string; acl_type: string; recurse: boolean }>;

async function survey({ name: path, acl_type, recurse: isDeep }: Target, holders: string[], { host }: ReadContext) {
  const { kind, isDefault } = acl.entryOf(acl_type, '');
  const idOf = (holder: string) =>
    /^\d*$/.test(holder)
      ? holder
      : kind === 'user'
        ? host.accounts.user(holder)?.uid
        : host.accounts.group(holder)?.gid;
  const unknown = holders.find((holder) => idOf(holder) === undefined);
  const lacks = missingProgram(host, 'getfacl') ?? (host.files.status(path) ? undefined : `${path} does not exist`);
  const all = lacks ? [] : await acl.readAcls(host, path, { recurse: isDeep });
  const files = all.map((file) => ({ ...file, isFolder: isDirectory(host.files, file.path) }));
  return {
    all: all.map((file) => file.path),
    // Only folders have default entries.
    files: files.filter(({ isFolder }, at) => isFolder || !isDefault || at === 0),
    entries: holders.map((holder) => acl.entryOf(acl_type, String(idOf(holder) ?? holder))),
    lacks,
    unmet: lacks || (unknown && `The ${kind} ${unknown} does not exist`),
  };
}

function wrongIn({ files, entries }: Survey, perms: string): Survey['files'] {
  return files.filter((file) => {
    const isRunnable = file.isFolder || file.entries.some(({ bits }) => bits & 1);
    const wanted = acl.bitsOf(isRunnable ? perms.replace('X', 'x') : perms);
    return entries.some((entry) => acl.bitsIn(file, entry) !== wanted);
  });
}

function grant(seen: Survey, who: string, wanted: { perms: string; force: boolean }): AclStep[] {
  const failure = `Error updating permissions for ${who}`;
  const specs = seen.entries.map((entry) => `${acl.specOf(entry)}:${wanted.perms || '-'}`);
  const paths = (wanted.force ? seen.files : wrongIn(seen, wanted.perms)).map(({ path }) => path);
  const options = [...(wanted.force ? ['--remove-all'] : []), `--modify=${specs.join()}`];
  const steps = [{ setting: { options, paths, failure } }];
  if (!wanted.force || paths.length === seen.all.length) return steps;
  const done = new Set(paths);
  return [
    ...steps,
    { setting: { options: ['--remove-all'], paths: seen.all.filter((one) => !done.has(one)), failure } },
  ];
}

function revoke({ files, entries }: Survey): AclStep[] {
  const having = files.filter((file) => entries.some((entry) => acl.bitsIn(file, entry) !== undefined));
  const options = [`--remove=${entries.map(acl.specOf).join()}`];
  return having.length > 0 ? [{ setting: { options, paths: having.map(({ path }) => path) } }] : [];
}

/** Those of the first file that has one of the entries. */
function permsIn(seen: Survey, files = seen.files): string | undefined {
  const bits = files.flatMap((file) => seen.entries.flatMap((entry) => acl.bitsIn(file, entry) ?? []))[0];
  return bits === undefined ? undefined : acl.lettersOf(bits);
}

function granted(entry: { acl_name: string; acl_type: string; perms: string }, old?: string) {
  const { acl_name, acl_type, perms } = entry;
  const now = { acl_name, acl_type, perms };
  if (old === undefined) {
    const would = `New permissions will be applied for ${acl_name}: ${perms}`;
    return { would, did: `Applied new permissions for ${acl_name}`, changes: { new: now } };
  }
  const would = `Updated permissions will be applied for ${acl_name}: ${old} -> ${perms}`;
  return { would, did: `Updated permissions for ${acl_name}`, changes: { new: now, old: { ...now, perms: old } } };
}

// Salt reports no changes for a removal.
const REMOVED = { would: 'Removing permissions', did: 'Removing permissions' };
const nothingToRemove = ({ lacks }: Survey) => ({ would: lacks ?? SETTLED, did: SETTLED, unmet: lacks });

const apply = async ({ setting }: AclStep, { host }: ApplyContext) => setting && setAcls(host, setting);

const { present, absent } = defineResource({
  noun: 'ACL entry',
  docs: {
    present:
      'Gives a user or a group these rights to a file.\n\n' +
      'The rights in force are compared. If a `chmod` has narrowed the mask, the state widens it again, for ' +
      'the other entries too.\n\n' +
      'With `recurse`, only files that differ are changed. A hard link that a user planted fails the state.',
    absent: "Removes an entry of a file's ACL. As in Salt, it reports no changes.",
  },
  examples: [
    '/srv/www:\n  acl.present:\n    - acl_type: user\n    - acl_name: deploy\n    - perms: rwX\n    - recurse: True',
    '/srv/www:\n  acl.absent:\n    - acl_type: group\n    - acl_name: interns',
  ],
  identity: { name, acl_type: acl.typeArg, acl_name: acl.holderArg.default(''), recurse },
  attributes: { perms: acl.permsArg },
  options: { force },
  removalOptions: { perms: acl.permsArg.describe('Has no effect: the entry goes, whatever it allows.') },
  order: { present: 'name acl_type acl_name perms', absent: 'name acl_type acl_name perms' },
  from: (args, context) => survey(args, [args.acl_name], context),
  read(_, seen) {
    const perms = permsIn(seen);
    return perms === undefined ? undefined : { perms };
  },
  matches: ({ perms }, _, seen) => wrongIn(seen, perms).length === 0,
  create: (wanted, seen) => grant(seen, wanted.acl_name, wanted),
  remove: (_unwanted, _found, seen) => revoke(seen),
  apply,
  reversal,
  wording: {
    kept: () => SETTLED,
    created: (wanted, { unmet }) => ({ ...granted(wanted), unmet }),
    updated: (wanted, { found }) => granted(wanted, found.perms),
    removed: () => REMOVED,
    missing: (_, seen) => nothingToRemove(seen),
  },
});

const listed = {
  name,
  acl_type: acl.typeArg,
  acl_names: arg.list(acl.holderArg).default([]).describe('The users or groups.'),
};

const list_present = defineState({
  doc: 'Gives several users or groups the same rights to a file.',
  examples: ['/srv/www:\n  acl.list_present:\n    - acl_type: user\n    - acl_names: [kim, bob]\n    - perms: r-x'],
  reversal,
  args: z.object({ ...listed, perms: acl.permsArg, recurse, force }),
  inspect: (args, context) => survey(args, args.acl_names, context),
  plan(args, seen) {
    const wrong = wrongIn(seen, args.perms);
    if (wrong.length === 0 && !seen.unmet) return settled(SETTLED);
    const isNew = wrong.some((file) => seen.entries.some((entry) => acl.bitsIn(file, entry) === undefined));
    const words = granted({ ...args, acl_name: args.acl_names.join(', ') }, isNew ? undefined : permsIn(seen, wrong));
    return planned(grant(seen, repr(args.acl_names), args), { ...words, unmet: seen.unmet });
  },
  apply,
});

const list_absent = defineState({
  doc: "Removes the entries of several users or groups from a file's ACL.",
  examples: ['/srv/www:\n  acl.list_absent:\n    - acl_type: user\n    - acl_names: [kim, bob]'],
  reversal,
  args: z.object({ ...listed, recurse }),
  inspect: (args, context) => survey(args, args.acl_names, context),
  plan(_, seen) {
    const entries = seen.entries.filter(({ holder }) => /^\d*$/.test(holder));
    const steps = revoke({ ...seen, entries });
    return { steps, ...(steps.length > 0 ? REMOVED : nothingToRemove(seen)) };
  },
  apply,
});

export const states = { present, absent, list_present, list_absent };
