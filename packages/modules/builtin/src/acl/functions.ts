import { arg, type Context, defineFunction, isDirectory, queryOrFail, walk } from '@saltern/kit';
import type { Loose } from '@saltern/values';
import * as z from 'zod';
import * as acl from './entries.ts';
import { setAcls } from './setting.ts';

const targets = {
  paths: arg
    .list(arg.text)
    .refine((paths) => paths.length > 0, 'must name at least one file or folder')
    .describe('The files and folders.'),
  recursive: arg.flag.default(false).describe('For all below them too. Symbolic links are not followed.'),
  raise_err: arg.flag.optional().describe('Has no effect: a failure is always an error.'),
};
const entry = { acl_type: acl.typeArg, acl_name: acl.holderArg.default('') };

async function change(args: { paths: string[]; recursive: boolean }, option: string, { host }: Context) {
  const { files } = host;
  const isForFolders = /^--\w+=d:/.test(option);
  const below = (path: string) => (args.recursive && isDirectory(files, path) ? walk(files, path) : []);
  const paths = args.paths
    .map((path) => files.realPath(path))
    .flatMap((path) => [
      path,
      ...below(path).flatMap((one) => (isForFolders && one.status.kind !== 'directory' ? [] : one.path)),
    ]);
  await setAcls(host, { options: [option], paths });
  return true;
}

function described({ header, entries }: acl.FileAcl, path: string): Loose {
  const byKind = (isDefault: boolean) => {
    const kinds: Record<string, Loose[]> = {};
    for (const { kind, holder, bits } of entries.filter((one) => one.isDefault === isDefault)) {
      const permissions = { read: Boolean(bits & 4), write: Boolean(bits & 2), execute: Boolean(bits & 1) };
      const who = holder || (header[kind === 'user' ? 'owner' : kind] ?? '');
      kinds[kind] = [...(kinds[kind] ?? []), { [who]: { permissions, octal: bits } }];
    }
    return kinds;
  };
  const flags = ['suid', 'sgid', 'sticky'].filter((_, at) => (header.flags?.[at] ?? '-') !== '-');
  return {
    comment: { ...header, file: path },
    ...byKind(false),
    ...Object.fromEntries(flags.map((flag) => [flag, true])),
    ...(entries.some(({ isDefault }) => isDefault) && { defaults: byKind(true) }),
  };
}

export const functions = {
  version: defineFunction({
    doc: 'The version of getfacl.',
    run: async (_, { host }) => (await queryOrFail(host.commands, ['getfacl', '--version'])).split(/\s/)[1],
  }),
  getfacl: defineFunction({
    doc: 'The ACL of each file, with the rights that are in force.',
    examples: ["salt '*' acl.getfacl /srv/www"],
    args: z.object({ paths: targets.paths, recursive: targets.recursive }),
    rest: 'paths',
    async run({ paths, recursive }, { host }) {
      const all = new Map<string, Loose>();
      for (const given of paths) {
        const files = await acl.readAcls(host, given, { recurse: recursive, numeric: false });
        for (const file of files) {
          const path = given + file.path.slice(files[0]?.path.length);
          all.set(path, described(file, path));
        }
      }
      return Object.fromEntries(all);
    },
  }),
  modfacl: defineFunction({
    doc: 'Sets an entry.',
    examples: ["salt '*' acl.modfacl user deploy rwx /srv/www"],
    args: z.object({ ...entry, perms: acl.permsArg, ...targets }),
    rest: 'paths',
    run: (args, context) =>
      change(args, `--modify=${acl.specOf(acl.entryOf(args.acl_type, args.acl_name))}:${args.perms || '-'}`, context),
  }),
  delfacl: defineFunction({
    doc: 'Removes an entry.',
    examples: ['salt web1 acl.delfacl user deploy /srv/www recursive=True'],
    args: z.object({ ...entry, ...targets }),
    rest: 'paths',
    run: (args, context) => change(args, `--remove=${acl.specOf(acl.entryOf(args.acl_type, args.acl_name))}`, context),
  }),
  wipefacls: defineFunction({
    doc: 'Removes all entries but those of the mode.',
    examples: ['salt web1 acl.wipefacls /srv/www'],
    args: z.object(targets),
    rest: 'paths',
    run: (args, context) => change(args, '--remove-all', context),
  }),
};
