import { createHash } from 'node:crypto';
import {
  absolutePath,
  arg,
  defineState,
  hidesDiff,
  type InspectContext,
  isFile,
  type Plan,
  PRIVATE_MODE,
  REDACTED,
  settled,
} from '@saltern/kit';
import { lookup, str, UserError } from '@saltern/values';
import * as z from 'zod';
import { algorithmArg } from '../functions/status.ts';
import { checkReplaceable } from './compare.ts';
import { applyContentStep, type ContentStep } from './write.ts';

const decodeArgs = z.object({
  name: arg.text.describe('The file, by its absolute path.'),
  encoded_data: arg.text.optional().describe('Its contents in base64.'),
  contents_pillar: arg.text.optional().describe('The pillar key whose value is its contents in base64.'),
  encoding_type: z.literal('base64', 'must be base64').default('base64').describe('Only `base64`.'),
  checksum: algorithmArg.default('md5').describe('The digest by which the change is reported.'),
});

async function encodedText(args: z.output<typeof decodeArgs>, context: InspectContext): Promise<string> {
  const { encoded_data, contents_pillar } = args;
  if (!encoded_data === !contents_pillar) {
    throw new UserError("Specify either the 'encoded_data' or 'contents_pillar' argument.");
  }
  if (!contents_pillar) return encoded_data ?? '';
  const value = lookup(await context.pillar(), contents_pillar);
  if (value === undefined || value === null) throw new UserError('Pillar data not found.');
  return context.state.unseal(str(value));
}

const decode = defineState({
  doc: `Ensures that a file holds the bytes that some base64 text stands for.

An empty \`encoded_data\` is refused, and leaves the file as it is.`,
  examples: ['/etc/app.keytab:\n  file.decode:\n    - contents_pillar: app:keytab'],
  args: decodeArgs,
  async inspect(args, context) {
    const path = absolutePath(args.name, context.host);
    const text = (await encodedText(args, context)).replace(/\s/g, '');
    if (!/^[A-Za-z0-9+/]*={0,2}$/.test(text)) throw new UserError('The data is not base64');
    const content = Buffer.from(text, 'base64');
    const old = isFile(context.host.files, path) ? context.host.files.digest(path, args.checksum) : null;
    if (old === null && context.host.files.status(path)) checkReplaceable(context.host.files, path);
    const digests = { old, new: createHash(args.checksum).update(content).digest('hex') };
    const mode = old === null && context.state.holdsSecret() ? PRIVATE_MODE : undefined;
    return { path, content, digests, hidden: hidesDiff(context, path), mode };
  },
  plan(_args, { path, content, digests, hidden, mode }): Plan<ContentStep> {
    if (digests.old === digests.new) return settled('File is in the correct state.');
    const changes = hidden ? { old: REDACTED, new: REDACTED } : digests;
    const steps = [{ write: { path, content, attributes: { mode } }, changes }];
    return { steps, would: 'File is set to be updated.', did: 'File was updated.' };
  },
  apply: applyContentStep,
});

export const states = { decode };
