import { basename, dirname, join, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { arg, defaultFileMode, fullMode, isDirectory, isOtherUser, walk } from '@saltern/kit';
import { splitShellWords } from '@saltern/text';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { sharedArgs } from './arguments.ts';
import { asOperand, commaList, cwd, expandSources, outputOf, runas, sources, template, templated } from './operands.ts';
import { parseOptions } from './options.ts';
import { collect, membersOf, partsOf, selectedMembers } from './reading.ts';
import { unpack } from './unpack.ts';

export const unzip = {
  ...templated({
    doc: 'Extracts a zip file into a directory, and nowhere else, and gives the names extracted.',
    args: z.object({
      zip_file: arg.text.describe('The zip file.'),
      dest: arg.text.describe('The directory.'),
      excludes: commaList.default([]).describe('Shell patterns for the members to leave out.'),
      options: arg.text.default('').describe('Options of unzip.'),
      template,
      runas: runas.describe("The user as whom the machine's unzip does it."),
      trim_output: sharedArgs.trim_output,
      password: sharedArgs.password,
      extract_perms: sharedArgs.extract_perms,
    }),
    async run(args, context) {
      const { zip_file, dest, trim_output, password, extract_perms } = args;
      const archive = { path: zip_file, format: 'zip', password } as const;
      const excludes = args.excludes.map((text) => ({ text, isGlob: true, isAnchored: false }));
      const options = { ...parseOptions(args.options, 'zip'), excludes };
      if (isOtherUser(context.host, args.runas) && (password !== undefined || !extract_perms)) {
        throw new UserError("'runas' needs unzip, which would show a password to other users, and always sets modes");
      }
      const members = await collect(selectedMembers(archive, options, context.host));
      if (isOtherUser(context.host, args.runas)) {
        const left = args.excludes.length > 0 ? ['-x', ...args.excludes.flatMap((text) => [text, `*/${text}`])] : [];
        const flags = [options.keeps === 'all' ? '-q' : '-oq', ...splitShellWords(args.options)];
        await outputOf(context, ['unzip', ...flags, resolve(zip_file), '-d', resolve(dest), ...left], [], args);
      } else
        await unpack(
          archive,
          resolve(dest),
          { ...options, modes: extract_perms ? undefined : 'ignored' },
          context.host,
        );
      return members.map(({ name }) => name).slice(0, trim_output);
    },
  }),
  examples: ['salt web1 archive.cmd_unzip /root/site.zip /srv/www'],
};

export const zip = {
  ...templated({
    doc: 'Makes a zip file of some files and directories, and gives the names in it. Links to files are stored as files.',
    args: z.object({
      zip_file: arg.text.describe('The zip file.'),
      sources,
      template,
      cwd,
      runas: runas.describe("The user as whom the machine's zip does it."),
      zip64: arg.ignored(false, true),
    }),
    async run(args, context) {
      const { files } = context.host;
      const { default: yazl } = await import('yazl');
      const base = resolve(args.cwd ?? '.');
      const [packer, target] = [new yazl.ZipFile(), resolve(base, args.zip_file)];
      const named = expandSources(context, args.sources, args.cwd);
      if (isOtherUser(context.host, args.runas)) {
        await outputOf(context, ['zip', '-qr', target, ...named.map(asOperand)], [], { ...args, cwd: base });
        return (await collect(membersOf({ path: target, format: 'zip' }, context.host))).map(({ name }) => name);
      }
      const paths = named.flatMap((source) => {
        const path = resolve(base, source);
        const under = isDirectory(files, path) ? walk(files, path) : [];
        return [source, ...under.map(({ relativePath }) => `${source}/${relativePath}`)];
      });
      const root = files.realPath(dirname(target));
      // It is read only once the new file is open, which may fail first.
      const output = (packer.outputStream as Readable).on('error', () => {});
      const fail = (error: Error) => output.destroy(error);
      packer.on('error', fail);
      const names = paths.flatMap((source) => {
        const path = resolve(base, source);
        const status = files.status(path);
        const parts = partsOf(source).filter((part) => !/^\.\.?$/.test(part));
        const name = parts.join('/');
        if (name === '' || path === target || (status?.kind !== 'file' && status?.kind !== 'directory')) return [];
        const described = { mode: fullMode(status), mtime: new Date(status.modifiedMs) };
        if (status.kind === 'directory') {
          packer.addEmptyDirectory(name, described);
          return [`${name}/`];
        }
        const content = Readable.from(files.stream(path)).on('error', fail);
        packer.addReadStream(content, name, { ...described, size: status.size });
        return [name];
      });
      packer.end();
      const attributes = { mode: files.status(target)?.mode ?? defaultFileMode(context.host) };
      await files.replaceFromStream(join(root, basename(target)), output, { root, attributes });
      return names;
    },
  }),
  examples: ['salt web1 archive.cmd_zip /root/site.zip /srv/www'],
};
