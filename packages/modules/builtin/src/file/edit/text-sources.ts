import { arg, type InspectContext, parseTextFile, readSource, templateArgs } from '@saltern/kit';
import { UserError, type Value } from '@saltern/values';
import type * as z from 'zod';

export const textSourceArgs = {
  source: arg
    .of('URL', 'list of URLs')
    .optional()
    .describe('A file that holds the text, or a list of which the first found is used.'),
  source_hash: arg.text.optional().describe('The digest of a `source` that is downloaded.'),
  sources: arg.list(arg.of('URL')).optional().describe('Several files, whose texts are all used.'),
  source_hashes: arg.list(arg.text).default([]).describe('The digests of `sources`, in their order.'),
  ...templateArgs,
  template: arg.text.nullable().default('jinja').describe('`jinja`, or null to take the sources as they are.'),
};

type TextSources = z.output<z.ZodObject<typeof textSourceArgs>>;

/** The text of each source, or `undefined` if the state names none. */
export async function readTextSources(
  args: TextSources & { readonly name: string },
  context: InspectContext,
): Promise<string[] | undefined> {
  const { source, sources = [], source_hash, source_hashes } = args;
  if (source && sources.length > 0) throw new UserError('source and sources are mutually exclusive');
  if (!source && source_hash && sources.length > 0)
    throw new UserError("'sources' take 'source_hashes', not 'source_hash'");
  if (source_hashes.length > 0 && source && !source_hash)
    throw new UserError("'source' takes 'source_hash', not 'source_hashes'");
  const wanted: Value[] = source ? [source] : sources;
  if (wanted.length === 0) return undefined;
  const texts: string[] = [];
  for (const [index, one] of wanted.entries()) {
    const request = {
      source: one,
      source_hash: source ? source_hash : source_hashes[index],
      template: args.template ?? undefined,
      defaults: args.defaults,
      context: args.context,
    };
    texts.push(parseTextFile(`the source of ${args.name}`, await readSource(context, request, args.name)).body);
  }
  return texts;
}
