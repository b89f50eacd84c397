import { resolve } from 'node:path';
import {
  arg,
  asksForSignature,
  cacheSource,
  chooseSource,
  defineFunction,
  expandGlob,
  fetchArgs,
  hasChecksum,
  heldSecret,
  isFile,
  listedNames,
  OBFUSCATED,
  obfuscatesDiffs,
  parseChecksum,
  REDACTED,
  type ReadOnlyHost,
  renderText,
  resolveChecksum,
  signatureArgs,
  templateArgs,
  withoutPassword,
} from '@saltern/kit';
import { decodeText, str, tuple, UserError } from '@saltern/values';
import * as z from 'zod';
import { describeChange, sideOf } from '../managed/compare.ts';
import { differsInSubstance, ignoresChanges, ignoringArgs } from '../managed/ignored-changes.ts';
import { pathFunction } from './path-function.ts';
import { algorithmArg } from './status.ts';

const form = algorithmArg.default('sha256').describe('The kind of digest.');
const saltenv = arg.text.optional().describe("The environment of salt:// URLs; else the job's.");
const count = arg.integer.pipe(z.int().min(0, 'must not be negative'));

function mustBeFile({ files }: ReadOnlyHost, path: string): string {
  if (files.status(path) === undefined) throw new UserError(`File not found: ${path}`);
  return path;
}

const { signature: _, ...sumsSignatureArgs } = signatureArgs;

export const functions = {
  get_diff: defineFunction({
    doc: 'The unified diff of two files, each given by a path or a URL.',
    examples: ["salt '*' file.get_diff /etc/nginx/nginx.conf salt://nginx/nginx.conf"],
    args: z.object({
      file1: arg.text.describe('The old file.'),
      file2: arg.text.describe('The new file.'),
      saltenv,
      show_filenames: arg.flag.default(true).describe('Name the files in the header.'),
      show_changes: arg.flag.default(true).describe('With False, only tell whether they differ.'),
      template: arg.flag.default(false).describe('Obey `obfuscate_templates`.'),
      source_hash_file1: fetchArgs.source_hash,
      source_hash_file2: fetchArgs.source_hash,
      ...ignoringArgs,
    }),
    async run(args, context) {
      const { files } = context.host;
      const find = async (path: string, source_hash?: string): Promise<string> => {
        const file = await cacheSource(context, { path, source_hash, saltenv: args.saltenv });
        if (file === undefined) throw new UserError(`Failed to cache one or more files: ${withoutPassword(path)}`);
        return file;
      };
      const before = await find(args.file1, args.source_hash_file1);
      const after = await find(args.file2, args.source_hash_file2);
      if (files.digest(before, 'sha256') === files.digest(after, 'sha256'))
        return ignoresChanges(args) ? tuple([false, '']) : '';
      if (heldSecret(context, before) || heldSecret(context, after)) return REDACTED;
      if (args.template && (await obfuscatesDiffs(context))) return OBFUSCATED;
      if (!args.show_changes) return '<show_changes=False>';
      const sides = [sideOf(context, before), sideOf(context, after)] as const;
      const diff = describeChange(...sides, args.show_filenames ? [before, after] : undefined);
      return ignoresChanges(args) ? tuple([differsInSubstance(...sides, args), diff]) : diff;
    },
  }),
  get_source_sum: defineFunction({
    doc: 'The digest that a `source_hash` gives or points to, as `hsum` and `hash_type`.',
    args: z.object({
      file_name: arg.text.default('').describe('The file that is managed.'),
      source: arg.text.default('').describe('Its source.'),
      source_hash: arg.text.describe('A digest, TYPE=DIGEST, or a file of sums.'),
      source_hash_name: arg.text.optional().describe('The name by which the file of sums lists the source.'),
      saltenv,
      verify_ssl: arg.flag.default(true).describe("Check an HTTPS server's certificate."),
      ...sumsSignatureArgs,
    }),
    async run(args, context) {
      asksForSignature(args);
      const names = listedNames(args, args.source, args.file_name);
      const { digest, algorithm } = await resolveChecksum(context, args.source_hash, names, args);
      return { hsum: digest, hash_type: algorithm };
    },
  }),
  source_list: defineFunction({
    doc: 'The first of some sources that exists, with its hash.',
    args: z.object({
      source: arg.of('URL', 'list of URLs').describe('A list of URLs and paths.'),
      source_hash: arg.text.default('').describe('The hash of those that have none of their own.'),
      saltenv,
    }),
    async run(args, context) {
      const { url, hash = '' } = await chooseSource(context, args);
      return tuple([url, hash]);
    },
  }),
  apply_template_on_contents: defineFunction({
    doc: 'Renders text as a template.',
    args: z.object({
      contents: arg.text.describe('The template.'),
      template: templateArgs.template,
      context: templateArgs.context,
      defaults: templateArgs.defaults,
      saltenv,
    }),
    run: (args, context) => renderText(context, args.contents, args),
  }),
  read: {
    ...pathFunction(
      'The text of a file.',
      { binary: arg.flag.default(false).describe('Give its bytes.') },
      (path, { host }, { binary }) => {
        const bytes = host.files.read(mustBeFile(host, path)) ?? Buffer.alloc(0);
        return binary ? bytes : decodeText(bytes, path).replace(/\r\n?/g, '\n');
      },
    ),
    examples: ['salt web1 file.read /etc/os-release'],
  },
  write: {
    ...pathFunction(
      'Replaces the contents of a file by some lines.',
      { args: arg.list(arg.value).describe('The lines.') },
      (path, { host }, { args }) => {
        host.files.write(path, args.map((line) => `${str(line)}\n`).join(''));
        return `Wrote ${args.length} lines to "${path}"`;
      },
      'args',
    ),
    examples: ["salt '*' file.write /etc/motd 'Managed by Saltern'"],
  },
  grep: {
    ...pathFunction(
      'Runs grep on a file, or on those that a shell pattern matches, and gives `stdout`, `stderr` and `retcode`.',
      {
        pattern: arg.text.describe('What to look for.'),
        opts: arg.list(arg.text).describe('Options for grep, such as `-i`, one in each argument.'),
      },
      async (path, { host }, { pattern, opts }) => {
        const matched = expandGlob(host.files, path);
        const options = opts.flatMap((option) => option.trim().split(/\s+/));
        // This fails on a planted link, which grep would follow.
        for (const file of matched) host.files.realPath(file);
        const paths = matched.length > 0 ? matched : [resolve(host.process.cwd(), path)];
        const argv = ['grep', '--devices=skip', ...options, '-e', pattern, '--', ...paths];
        const { pid, status, stdout, stderr } = await host.commands.query(argv);
        return { pid, retcode: status, stdout: stdout.trimEnd(), stderr: stderr.trimEnd() };
      },
      'opts',
    ),
    examples: ["salt '*' file.grep /var/log/syslog 'Out of memory'"],
  },
  seek_read: pathFunction(
    'Some bytes from the middle of a file.',
    { size: count.describe('How many at most.'), offset: count.describe('Where they start.') },
    (path, { host }, { size, offset }) => host.files.readPart(mustBeFile(host, path), size, offset),
  ),
  seek_write: pathFunction(
    'Writes text into the middle of a file, in place, and gives the number of bytes written.',
    { data: arg.text.describe('The text.'), offset: count.describe('Where it starts.') },
    (path, { host }, { data, offset }) => {
      host.files.writePart(mustBeFile(host, path), Buffer.from(data), offset);
      return Buffer.byteLength(data);
    },
  ),
  truncate: pathFunction(
    'Cuts a file off, in place.',
    { length: count.describe('The bytes to keep.') },
    (path, { host }, { length }) => {
      host.files.truncate(mustBeFile(host, path), length);
      return null;
    },
  ),
  get_hash: {
    ...pathFunction(
      'The hex digest of a file.',
      { form, chunk_size: arg.integer.optional().describe('Makes no difference.') },
      (path, { host }, args) => host.files.digest(mustBeFile(host, path), args.form),
    ),
    examples: ["salt '*' file.get_hash /etc/ssh/sshd_config"],
  },
  get_sum: pathFunction('The hex digest of a file, or `File not found`.', { form }, (path, { host }, args) =>
    isFile(host.files, path) ? host.files.digest(path, args.form) : 'File not found',
  ),
  check_hash: pathFunction(
    'Whether a file has a digest.',
    { file_hash: arg.text.describe('DIGEST, TYPE=DIGEST or TYPE:DIGEST.') },
    (path, { host }, { file_hash }) => {
      const checksum = parseChecksum(file_hash);
      if (checksum === undefined) throw new UserError(`Hash ${file_hash} is not a digest of a supported type`);
      return hasChecksum(host.files, path, checksum);
    },
  ),
};
