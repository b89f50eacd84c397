import {
  absolutePath,
  applyEdit,
  type Context,
  type EditStep,
  encode,
  hidesDiff,
  LARGEST_EDITED_BYTES,
  openTarget,
  parseTextFile,
  type ReadContext,
  type Target,
  textOrNothing,
  transparent,
} from '@saltern/kit';
import { UserError } from '@saltern/values';

export const encodingArg = textOrNothing.describe('The encoding of the file, such as `utf-16`, if not UTF-8.');

export type IniStep = EditStep & { readonly encoding?: string };

const bytesIn = (encoding: string, text: string): Promise<Buffer> =>
  encode(text, { encoding, encoding_errors: 'strict' });

export async function openIni(context: ReadContext, name: string, encoding: string | undefined): Promise<Target> {
  if (encoding === undefined) return openTarget(context, name);
  const path = absolutePath(name, context.host);
  if ((context.host.files.status(path)?.size ?? 0) > LARGEST_EDITED_BYTES) return openTarget(context, name);
  const [bytes, mark] = [context.host.files.read(path), await bytesIn(encoding, '')];
  const { default: iconv } = await import('iconv-lite');
  const decoded = iconv.decode(bytes ?? mark, encoding.replace(/[-_]sig$/i, ''), { stripBOM: false });
  const text = mark.length > 0 ? decoded.replace(/^\ufeff/, '') : decoded;
  // An edit would otherwise garble the lines that it does not touch.
  if (bytes?.length && !bytes.equals(await bytesIn(encoding, text)))
    throw new UserError(`${path} is not in the encoding ${encoding}`);
  const file = { ...parseTextFile(path, Buffer.from(text)), bytes };
  return { file, isSecret: hidesDiff(context, path), isObfuscated: context.settings.obfuscate_templates };
}

export const saveIni = transparent(async ({ encoding, ...step }: IniStep, context: Context): Promise<void> => {
  if (encoding === undefined) return applyEdit(step, context);
  const { file, body } = step.rewrite;
  const bytes = await bytesIn(encoding, file.mark + body);
  // A text file writes each of these surrogates as the byte that it stands for.
  const raw = bytes
    .toString('latin1')
    .replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0)));
  applyEdit({ ...step, rewrite: { file: { ...file, mark: '' }, body: raw } }, context);
});
