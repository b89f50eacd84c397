import { dirname } from 'node:path';
import { arg, argsInOrder, type Context, defineFunction, fetchArgs, forgetDownload, openSource } from '@saltern/kit';
import { compareText, splitWords } from '@saltern/values';
import * as z from 'zod';
import { sharedArgs } from './arguments.ts';
import type { Member } from './member.ts';
import { asOperand, cwd, expandSources, outputOf, runas, sources, template, templated } from './operands.ts';
import { collect, formatOf, membersOf } from './reading.ts';
import { unzip, zip } from './zip-functions.ts';

const readingArgs = z.object({
  name: arg.text.describe('The archive, by a path or a URL.'),
  archive_format: sharedArgs.archive_format,
  clean: arg.flag.default(false).describe('Do not keep a downloaded archive in the cache.'),
  saltenv: arg.text.optional().describe("The environment of a salt:// URL; else the job's."),
  source_hash: fetchArgs.source_hash,
  use_etag: fetchArgs.use_etag,
});

async function readMembers(args: z.output<typeof readingArgs>, context: Context): Promise<Member[]> {
  const source = await openSource(context, { ...args, source: args.name, skip_verify: !args.source_hash }, args.name);
  const archive = { path: (await source.fetch()).localPath, format: formatOf(args.name, args.archive_format) };
  try {
    return await collect(membersOf(archive, context.host));
  } finally {
    if (args.clean) forgetDownload(context, source.url);
  }
}

const compressor = (program: string, key: string, doc: string) =>
  templated({
    doc,
    args: z.object({
      [key]: arg.text.describe('The file.'),
      template,
      runas,
      options: arg.text.default('').describe(`Options for ${program}.`),
    }),
    run(args, context) {
      const path = args[key] as string;
      return outputOf(context, [program, ...splitWords(args.options ?? ''), asOperand(path)], [path], args);
    },
  });

const list = defineFunction({
  doc: 'The sorted names in a tar or zip file. Those of directories end in a slash.',
  examples: ["salt '*' archive.list salt://app/app-2.1.tar.gz"],
  args: argsInOrder('name archive_format options strip_components clean verbose', {
    ...readingArgs.shape,
    options: arg.ignored(''),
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
    const [files, links] = [namesOf('file', 'hardLink', 'node'), namesOf('symlink')];
    const atTop = (names: string[]): string[] => names.filter((name) => !name.includes('/'));
    const top_level_dirs = [...new Set(members.flatMap(({ name }) => /^[^/]*\//.exec(name) ?? []))];
    // Some makers of zip files write no entries for folders.
    const isZip = formatOf(args.name, args.archive_format) === 'zip';
    const implied = isZip ? files.flatMap((name) => /^.*\//.exec(name) ?? []) : [];
    const dirs = [...new Set([...implied, ...namesOf('directory')])].sort(compareText);
    return { dirs, files, links, top_level_dirs, top_level_files: atTop(files), top_level_links: atTop(links) };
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
  tar: {
    ...templated({
      doc: `Runs the machine's tar, and gives the lines that it prints.

It refuses a link that another user planted in the paths that it is given.`,
      args: z.object({
        options: arg.text.describe('Options for tar that end in `f`, such as `czf`.'),
        tarfile: arg.text.describe('The archive.'),
        sources: sources.default([]),
        dest: arg.text.optional().describe('The directory to extract into.'),
        cwd,
        template,
        runas,
      }),
      run(args, context) {
        const [first = '', ...more] = splitWords(args.options);
        const creates = /^-?[a-zA-Z]*[cru]|^--(create|append|update)/.test(first);
        const names = creates ? expandSources(context, args.sources, args.cwd) : args.sources;
        const into = args.dest === undefined ? [] : [`--directory=${args.dest}`];
        const paths = [args.tarfile, args.dest ?? '.', ...(creates ? names.map(dirname) : [])];
        return outputOf(
          context,
          ['tar', first, ...more, asOperand(args.tarfile), ...into, '--', ...names],
          paths,
          args,
        );
      },
    }),
    examples: ['salt web1 archive.tar czf /var/backups/shop.tar.gz /srv/shop'],
  },
  gzip: {
    ...compressor('gzip', 'sourcefile', 'Compresses a file in its place with gzip.'),
    examples: ['salt web1 archive.gzip /var/backups/shop.sql'],
  },
  gunzip: {
    ...compressor('gunzip', 'gzipfile', 'Decompresses a file in its place with gunzip.'),
    examples: ['salt web1 archive.gunzip /var/backups/shop.sql.gz'],
  },
};
