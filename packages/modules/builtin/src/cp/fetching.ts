import { basename, dirname, join } from 'node:path';
import {
  arg,
  type CacheRequest,
  type Context,
  cacheSource,
  chooseFrom,
  defineFunction,
  downloadPath,
  type FileContent,
  fetchArgs,
  findSource,
  formatMode,
  fullMode,
  heldSecret,
  isDirectory,
  listFolder,
  locate,
  makedirsArg,
  makeFolders,
  markSecret,
  PRIVATE_MODE,
  patternsArg,
  renderText,
  renderUnlessBinary,
  type TreeChoice,
  usesTemplate,
} from '@saltern/kit';
import { decodeText, type Mapping } from '@saltern/values';
import * as z from 'zod';
import { saltenvArg as saltenv } from './listing.ts';

const path = arg.text.describe('A salt://, http(s):// or file:// URL, or an absolute path.');
const folder = arg.text.describe('A salt:// folder.');
const dest = arg.text.describe('The file to write, or a directory to write it into.');
const template = arg.text.optional().describe('`jinja` renders `path` and `dest` themselves as templates.');
const gzip = arg.integer.optional().describe('Salt compresses the transfer at this level. The result is the same.');

const pillarArgs = {
  pillarenv: arg.text.optional().describe('The pillar environment that `template` sees.'),
  pillar: arg.mapping.optional().describe('Pillar data that `template` sees on top.'),
};

/** Gives the path written, or false if its folder is missing. */
function deliver(
  context: Context,
  content: FileContent,
  to: { path: string; dest: string; makedirs: boolean },
): string | false {
  const { files } = context.host;
  const intoFolder = to.dest.endsWith('/') || isDirectory(files, to.dest);
  const file = intoFolder ? join(to.dest, basename(to.path.replace(/[?#].*/, ''))) : to.dest;
  if (to.makedirs) makeFolders(files, dirname(file));
  else if (!isDirectory(files, dirname(file))) return false;
  const isSecret = typeof content === 'object' && 'copyOf' in content && heldSecret(context, content.copyOf);
  if (isSecret) markSecret(context, file);
  files.write(file, content, { mode: isSecret && !files.status(file) ? PRIVATE_MODE : undefined });
  return file;
}

async function withRenderedPaths<
  Args extends CacheRequest & { dest: string; template?: string; pillarenv?: string; pillar?: Mapping },
>(args: Args, context: Context): Promise<Args> {
  if (!usesTemplate(args)) return args;
  const { pillarenv, pillar: override } = args;
  const own =
    pillarenv === undefined && override === undefined ? context : context.derive({ pillar: { pillarenv, override } });
  const render = (text: string): Promise<string> => renderText(own, text, { template: args.template });
  return { ...args, path: await render(args.path), dest: await render(args.dest) };
}

/** The files of a salt:// folder, by their paths in it, with where each is on this machine. */
async function cacheFolder(context: Context, request: CacheRequest, choice: TreeChoice): Promise<Map<string, string>> {
  const source = await listFolder(context, request.path, request.saltenv);
  const cached = new Map<string, string>();
  if (source === undefined) return cached;
  for (const relativePath of chooseFrom(source, choice).files) {
    const file = await context.files.find(source.saltenv, source.prefix + relativePath);
    if (file) cached.set(relativePath, file.localPath);
  }
  return cached;
}

const EVERYTHING: TreeChoice = { include_pat: [], exclude_pat: [] };

const textOf = ({ host }: Context, file: string, url: string): string =>
  decodeText(host.files.read(file) ?? Buffer.alloc(0), url);

const copyingFunctions = {
  get_file: defineFunction({
    doc: 'Copies a source to the minion. It gives the path written, or an empty string if there is no such source.',
    examples: ["salt '*' cp.get_file salt://app/app.conf /etc/app.conf"],
    args: z.object({ path, dest, saltenv, makedirs: makedirsArg, template, gzip, ...pillarArgs }),
    async run(given, context) {
      const args = await withRenderedPaths(given, context);
      const copyOf = await cacheSource(context, args);
      return copyOf === undefined ? '' : deliver(context, { copyOf }, args);
    },
  }),
  get_template: defineFunction({
    doc: 'Renders a template into a file. It gives the path written, or an empty string if there is no such source.',
    examples: ['salt web1 cp.get_template salt://nginx/nginx.conf /root/nginx.conf.rendered'],
    args: z.object({
      path,
      dest,
      template: arg.text.default('jinja').describe('The kind of template.'),
      saltenv,
      makedirs: makedirsArg,
      variables: arg.mapping.describe('Any other argument is a variable for the template.'),
    }),
    keywords: 'variables',
    async run(args, context) {
      const file = await findSource(context, args.path, args);
      if (file === undefined || !usesTemplate(args)) return '';
      const source = { url: args.path, location: locate(context, args.path, args.saltenv), fetch: async () => file };
      const request = { template: args.template, context: args.variables.get('context') };
      const rendered = await renderUnlessBinary(context, source, request, args.variables);
      return deliver(context, rendered?.text ?? { copyOf: file.localPath }, args);
    },
  }),
  get_dir: defineFunction({
    doc: 'Copies a salt:// folder into a directory, under its own name, and gives the files written.',
    examples: ["salt '*' cp.get_dir salt://shop/static /srv/www"],
    args: z.object({ path: folder, dest: arg.text.describe('The directory.'), saltenv, template, gzip, ...pillarArgs }),
    async run(given, context) {
      const args = await withRenderedPaths(given, context);
      const top = join(args.dest, basename(args.path.replace(/^salt:\/\/|\?.*/g, '')));
      return Array.from(await cacheFolder(context, args, EVERYTHING), ([relativePath, copyOf]) =>
        deliver(context, { copyOf }, { path: relativePath, dest: join(top, relativePath), makedirs: true }),
      );
    },
  }),
  get_url: defineFunction({
    doc: 'Fetches any URL. It gives the path written, or false if there is no such source.',
    examples: ["salt '*' cp.get_url https://example.com/shop.tar.gz /root/shop.tar.gz"],
    args: z.object({
      path,
      dest: arg.text.nullable().default('').describe('Where to write it; else the cache. With None, gives its text.'),
      saltenv,
      makedirs: makedirsArg,
      source_hash: fetchArgs.source_hash,
    }),
    async run({ dest, ...args }, context) {
      const copyOf = await cacheSource(context, args);
      if (copyOf === undefined) return false;
      if (dest === null) return textOf(context, copyOf, args.path);
      return dest === '' ? copyOf : deliver(context, { copyOf }, { ...args, dest });
    },
  }),
  get_file_str: defineFunction({
    doc: 'The text of a source, or false if there is none such.',
    examples: ['salt web1 cp.get_file_str salt://nginx/nginx.conf'],
    args: z.object({ path, saltenv }),
    async run(args, context) {
      const file = await cacheSource(context, args);
      return file !== undefined && textOf(context, file, args.path);
    },
  }),
};

const cachingFunctions = {
  cache_file: defineFunction({
    doc: `Where a source can be read on the minion, or false if there is none such. Do not change that file.

On a masterless minion it is the file in the file roots, and no copy.`,
    examples: ["salt '*' cp.cache_file salt://shop/shop.tar.gz"],
    args: z.object({
      path,
      saltenv,
      source_hash: fetchArgs.source_hash,
      verify_ssl: fetchArgs.verify_ssl,
      use_etag: fetchArgs.use_etag,
    }),
    run: async (args, context) => (await cacheSource(context, args)) ?? false,
  }),
  cache_files: defineFunction({
    doc: 'As `cp.cache_file`, for several sources.',
    args: z.object({ paths: arg.list(arg.text).describe('A list, or URLs separated by commas.'), saltenv }),
    async run(args, context) {
      const found: (string | false)[] = [];
      for (const url of args.paths.flatMap((text) => text.split(','))) {
        found.push((await cacheSource(context, { path: url.trim(), saltenv: args.saltenv })) ?? false);
      }
      return found;
    },
  }),
  cache_dir: defineFunction({
    doc: 'Where the files of a salt:// folder can be read on the minion.',
    args: z.object({
      path: folder,
      saltenv,
      include_empty: arg.ignored(false),
      include_pat: patternsArg.describe('Only what these match: shell patterns, or regular expressions after `E@`.'),
      exclude_pat: patternsArg.describe('Not what these match.'),
    }),
    run: async (args, context) => [...(await cacheFolder(context, args, { ...args, include_empty: false })).values()],
  }),
  cache_master: defineFunction({
    doc: 'As `cp.cache_dir`, for a whole environment.',
    args: z.object({ saltenv }),
    run: async (args, context) => [...(await cacheFolder(context, { ...args, path: 'salt://' }, EVERYTHING)).values()],
  }),
  is_cached: defineFunction({
    doc: 'Where a source can be read on the minion, or an empty string. It downloads nothing from a web server.',
    args: z.object({ path, saltenv }),
    async run(args, context) {
      if (locate(context, args.path).kind !== 'remote') return (await cacheSource(context, args)) ?? '';
      const file = downloadPath(context, args.path);
      return context.host.files.status(file) ? file : '';
    },
  }),
  hash_file: defineFunction({
    doc: 'The SHA-256 of a source, as `hsum` and `hash_type`, or an empty string if there is none such.',
    examples: ['salt web1 cp.hash_file salt://nginx/nginx.conf'],
    args: z.object({ path, saltenv }),
    async run(args, context) {
      const file = await findSource(context, args.path, args);
      return file ? { hsum: file.sha256(), hash_type: 'sha256' } : '';
    },
  }),
  stat_file: defineFunction({
    doc: 'The permissions of a source, or None if there is none such.',
    args: z.object({ path, saltenv, octal: arg.flag.default(true).describe('As octal text; else as `st_mode`.') }),
    async run(args, context) {
      const file = await findSource(context, args.path, args);
      return file && (args.octal ? formatMode(file.mode) : fullMode({ kind: 'file', mode: file.mode }));
    },
  }),
};

export const functions = { ...copyingFunctions, ...cachingFunctions };
