import { arg } from '@saltern/arguments';
import { UserError } from '@saltern/values';
import * as z from 'zod';

export const encodingArgs = {
  encoding: arg.text.optional().describe('The encoding that text is written in, such as `latin-1`; else UTF-8.'),
  encoding_errors: z
    .enum(['strict', 'ignore', 'replace'], 'must be strict, ignore or replace')
    .default('strict')
    .describe('A character that the encoding lacks fails the state, is left out, or becomes `?`.'),
};

type Encoding = z.output<z.ZodObject<typeof encodingArgs>>;

export async function encode(text: string, { encoding, encoding_errors }: Encoding): Promise<Buffer> {
  if (!encoding) return Buffer.from(text);
  const { default: iconv } = await import('iconv-lite');
  const addBOM = /^utf[-_]?(8[-_]sig|16|32)$/i.test(encoding);
  const name: string = encoding.replace(/[-_]sig$/i, '');
  if (!iconv.encodingExists(name)) throw new UserError(`Unknown encoding: ${encoding}`);
  const fits = (character: string): boolean => iconv.decode(iconv.encode(character, name), name) === character;
  const lacking = new Set(/^utf/i.test(name) ? [] : [...new Set(text)].filter((character) => !fits(character)));
  if (lacking.size > 0 && encoding_errors === 'strict') {
    throw new UserError(`The text has characters that ${encoding} cannot encode`);
  }
  const substitute = encoding_errors === 'replace' ? '?' : '';
  const encodable = text.replace(/[^\0-\x7f]/gu, (character) => (lacking.has(character) ? substitute : character));
  return iconv.encode(encodable, name, { addBOM });
}
