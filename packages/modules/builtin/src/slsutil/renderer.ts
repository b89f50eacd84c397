import { basename } from 'node:path';
import { arg, type Context, defineFunction } from '@saltern/kit';
import { RenderError, renderData } from '@saltern/template';
import { parseSaltUrl, readTreeText } from '@saltern/tree';
import { decodeText, mapping, str, UserError } from '@saltern/values';
import * as z from 'zod';

async function textAt(url: string, saltenv: string, context: Context): Promise<string | undefined> {
  const inTree = parseSaltUrl(url);
  if (inTree) return readTreeText(context.files, inTree.saltenv ?? saltenv, inTree.path);
  const isRemote = /^(?!file:)[a-z0-9]+:\/\//.test(url);
  const path = isRemote
    ? await context.functions.call('cp.cache_file', [url], mapping())
    : url.replace(/^file:\/\//, '');
  const bytes = context.host.files.read(str(path));
  return bytes && decodeText(bytes, url);
}

export const renderer = defineFunction({
  doc: 'What a file or a text renders to. A file that does not exist is logged, and gives an empty mapping.',
  examples: ['salt web1 slsutil.renderer salt://web/init.sls default_renderer=jinja'],
  args: z.object({
    path: arg.text.optional().describe('A `salt://` or other URL, or a path on this machine.'),
    string: arg.text.optional().describe('The text to render, in place of a file.'),
    default_renderer: arg.text.default('jinja|yaml').describe('The renderers to use unless a `#!` line names others.'),
    saltenv: arg.text.optional().describe('The environment of the file and of what it imports.'),
    context: arg.mapping.default(new Map()).describe('Variables for the template.'),
    kwargs: arg.mapping.describe('More variables for the template.'),
  }),
  keywords: 'kwargs',
  async run({ path, string, default_renderer, saltenv: named, context: given, kwargs }, context) {
    if (!path && !string) throw new UserError('Must pass either path or string');
    if (path && string) context.log.warn('slsutil.renderer was given a path, so its string was ignored');
    const saltenv = parseSaltUrl(path ?? '')?.saltenv ?? named ?? 'base';
    const source = path ? await textAt(path, saltenv, context) : string;
    if (source === undefined) {
      context.log.error(`Template does not exist: ${path}`);
      return new Map();
    }
    // As in Salt, the file counts as lying at the root of the tree: its `tpldir` is `.`.
    const name = path && basename(parseSaltUrl(path)?.path ?? path);
    const variables = new Map([...given, ...kwargs]);
    const request = { source, path: name, saltenv, variables, defaultPipe: default_renderer };
    try {
      return (await renderData(request, await context.renderEnvironment())).value;
    } catch (cause) {
      // A template would wrap the message again at each depth.
      if (context.origin === 'template') throw cause;
      if (!(cause instanceof RenderError && cause.place?.file && /; line \d/.test(cause.message))) throw cause;
      // Salt's words come first, as for an SLS file. They already show the line.
      throw new UserError([cause.message, `In ${cause.place.file}`, cause.hint].filter(Boolean).join('\n'), { cause });
    }
  },
});
