import { createWriteStream } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { compareText, splitWords, UserError } from '@saltern/data';
import { arg, type Context, defineFunction } from '@saltern/engine';
import * as z from 'zod';
import { fullMode } from '../file/functions/status.ts';
import { expandGlob } from '../file/glob.ts';
import { defaultFileMode } from '../file/managed/write.ts';
import { walk } from '../file/paths.ts';
import { fetchArgs, openSource } from '../file/sources/source.ts';
import { complaintOf, linesOf } from '../host/checked-commands.ts';
import { temporaryPath } from '../host/temporary.ts';
import { sharedArgs } from './arguments.ts';
import type { Member } from './member.ts';
import { collect, formatOf, membersOf, partsOf, selectedMembers } from './reading.ts';
import { unpack } from './unpack.ts';

const commaList = arg
  .list(arg.text)
  .transform((texts) => texts.flatMap((text) => text.split(',').map((item) => item.trim())))
  .meta({ type: 'list' });
const sources = commaList.describe('Paths or shell patterns, as a list or separated by commas.');
const cwd = arg.text.optional().describe('The directory that relative sources start from.');
const runas = arg.text.optional().describe('The user to run the command as.');

const readingArgs = z.object({
  name: arg.text.describe('The archive, by a path or a URL.'),
  archive_format: sharedArgs.archive_format,
  saltenv: arg.text.optional().describe("The environment of a salt:// URL; else the job's."),
  source_hash: fetchArgs.source_hash,
  use_etag: fetchArgs.use_etag,
});

async function readMembers(args: z.output<typeof readingArgs>, context: Context): Promise<Member[]> {
  const source = await openSource(context, { ...args, source: args.name, skip_verify: !args.source_hash }, args.name);
  const archive = { path: (await source.fetch()).localPath, format: formatOf(args.name, args.archive_format) };
  return collect(membersOf(archive, context.host));
}

/** A relative path that starts with `-` gets `./`, so that no program takes it for an option. */
const asOperand = (path: string): string => (path.startsWith('-') ? `./${path}` : path);

function expandSources({ host }: Context, patterns: readonly string[], folder: string | undefined): string[] {
  return patterns.flatMap((pattern) => {
    const base = pattern.startsWith('/') ? '' : `${resolve(folder ?? '.')}/`;
    const found = expandGlob(host.files, base + pattern).map((path) => path.slice(base.length));
    if (found.length === 0) throw new UserError(`No such file or directory: ${pattern}`);
    return found;
  });
}

async function outputOf(
  { host }: Context,
  argv: string[],
  options: { cwd?: string; runas?: string },
): Promise<string[]> {
  const result = await host.commands.run(argv, { cwd: options.cwd, user: options.runas, mergeOutput: true });
  if (result.status !== 0) throw new UserError(`${argv[0]} failed: ${complaintOf(result)}`);
  return linesOf(result.stdout);
}

const compressor = (program: string, key: string, doc: string) =>
  defineFunction({
    doc,
    args: z.object({
      [key]: arg.text.describe('The file.'),
      runas,
      options: arg.text.default('').describe(`Options for ${program}.`),
    }),
    run: (args, context) =>
      outputOf(context, [program, ...splitWords(args.options ?? ''), asOperand(args[key] as string)], {
        runas: args.runas,
      }),
  });

const unzip = defineFunction({
  doc: 'Extracts a zip file into a directory, and nowhere else, and gives the names extracted.',
  args: z.object({
    zip_file: arg.text.describe('The zip file.'),
    dest: arg.text.describe('The directory.'),
    excludes: commaList.default([]).describe('Shell patterns for the members to leave out.'),
    trim_output: sharedArgs.trim_output,
    password: sharedArgs.password,
    extract_perms: sharedArgs.extract_perms,
  }),
  async run({ zip_file, dest, excludes, trim_output, password, extract_perms }, { host }) {
    const archive = { path: zip_file, format: 'zip', password } as const;
    const members = await collect(selectedMembers(archive, { excludes }, host));
    await unpack(archive, resolve(dest), { excludes, modes: extract_perms ? undefined : 'ignored' }, host);
    return members.map(({ name }) => name).slice(0, trim_output);
  },
});

const zip = defineFunction({
  doc: 'Makes a zip file of some files and directories, and gives the names in it. Links to files are stored as files.',
  args: z.object({ zip_file: arg.text.describe('The zip file.'), sources, cwd }),
  async run(args, context) {
    const { files } = context.host;
    const { default: yazl } = await import('yazl');
    const [packer, target] = [new yazl.ZipFile(), resolve(args.cwd ?? '.', args.zip_file)];
    const paths = expandSources(context, args.sources, args.cwd).flatMap((source) => {
      const path = resolve(args.cwd ?? '.', source);
      const under = files.status(path)?.kind === 'directory' ? walk(files, path) : [];
      return [source, ...under.map(({ relativePath }) => `${source}/${relativePath}`)];
    });
    const temporary = temporaryPath(dirname(target));
    const output = createWriteStream(temporary, { flags: 'wx', mode: 0o600 });
    packer.on('error', (error) => output.destroy(error));
    const names = paths.flatMap((source) => {
      const path = resolve(args.cwd ?? '.', source);
      const [status, name] = [
        files.status(path),
        partsOf(source)
          .filter((part) => !/^\.\.?$/.test(part))
          .join('/'),
      ];
      if (name === '' || path === target || (status?.kind !== 'file' && status?.kind !== 'directory')) return [];
      if (status.kind === 'file') packer.addFile(path, name);
      else packer.addEmptyDirectory(name, { mode: fullMode(status) });
      return [status.kind === 'file' ? name : `${name}/`];
    });
    packer.end();
    try {
      await pipeline(packer.outputStream, output);
      files.setAttributes(temporary, { mode: files.status(target)?.mode ?? defaultFileMode() });
      files.rename(temporary, target);
    } finally {
      files.remove(temporary);
    }
    return names;
  },
});

const list = defineFunction({
  doc: 'The sorted names in a tar or zip file. Those of directories end in a slash.',
  args: readingArgs.extend({
    strip_components: arg.integer.default(0).describe('How many leading parts to cut from each name.'),
    verbose: arg.flag.default(false).describe('Give directories, files and links apart, and the top-level ones.'),
  }),
  async run(args, context) {
    const members = (await readMembers(args, context))
      .map(({ name, kind }) => ({ kind, name: name.split('/').slice(args.strip_components).join('/') }))
      .filter(({ name }) => name !== '')
      .sort((a, b) => compareText(a.name, b.name));
    const namesOf = (...kinds: Member['kind'][]): string[] =>
      members.filter(({ kind }) => kinds.includes(kind)).map(({ name }) => name);
    if (!args.verbose) return members.map(({ name }) => name);
    const [files, links] = [namesOf('file', 'hardLink', 'other'), namesOf('symlink')];
    const isTop = (name: string): boolean => !name.includes('/');
    const top_level_dirs = [...new Set(members.flatMap(({ name }) => /^[^/]*\//.exec(name) ?? []))];
    const dirs = [...new Set([...top_level_dirs, ...namesOf('directory')])].sort(compareText);
    return {
      dirs,
      files,
      links,
      top_level_dirs,
      top_level_files: files.filter(isTop),
      top_level_links: links.filter(isTop),
    };
  },
});

export const functions = {
  list,
  zip,
  unzip,
  cmd_zip: zip,
  cmd_unzip: unzip,
  is_encrypted: defineFunction({
    doc: 'Whether a zip file needs a password.',
    args: readingArgs.omit({ archive_format: true }),
    run: async (args, context) =>
      (await readMembers({ ...args, archive_format: 'zip' }, context)).some(({ encrypted }) => encrypted),
  }),
  tar: defineFunction({
    doc: "Runs the machine's tar, and gives the lines that it prints.",
    args: z.object({
      options: arg.text.describe('Options for tar that end in `f`, such as `czf`.'),
      tarfile: arg.text.describe('The archive.'),
      sources: sources.default([]),
      dest: arg.text.optional().describe('The directory to extract into.'),
      cwd,
      runas,
    }),
    run(args, context) {
      const [first = '', ...more] = splitWords(args.options);
      const creates = /^-?[a-zA-Z]*[cru]|^--(create|append|update)/.test(first);
      const names = creates ? expandSources(context, args.sources, args.cwd) : args.sources;
      const into = args.dest === undefined ? [] : [`--directory=${args.dest}`];
      return outputOf(context, ['tar', first, ...more, asOperand(args.tarfile), ...into, '--', ...names], args);
    },
  }),
  gzip: compressor('gzip', 'sourcefile', 'Compresses a file in its place with gzip.'),
  gunzip: compressor('gunzip', 'gzipfile', 'Decompresses a file in its place with gunzip.'),
};
