import { decodeText, type Value } from '@saltern/values';
import { YamlError } from '../error.ts';
import { parseYaml } from '../parse.ts';
import { toYaml, type YamlOptions } from '../write.ts';
import { isSame } from './steps.ts';

interface YamlFile {
  readonly path: string;
  /** Empty for a file that does not exist. */
  readonly bytes: Uint8Array;
  /** Whether its readers take `0644` for octal. */
  readonly octal?: boolean;
}

/** A change under an anchor also changes its aliases, which a further round puts right. */
const MOST_ROUNDS = 4;

async function editInPlace(old: string, wanted: Value, read: (text: string) => Value, options: YamlOptions) {
  // Our reader takes these for line ends, and the library does not.
  if (/\r(?!\n)|\x85/.test(old)) return undefined;
  const { editedText } = await import('./editor.ts');
  let text = old;
  try {
    for (let round = 0; round <= MOST_ROUNDS; round++) {
      const meaning = read(text);
      if (isSame(meaning, wanted)) return text;
      text = editedText(text, meaning, wanted, read, options);
    }
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
  }
  return undefined;
}

/**
 * The text of a file that people also edit, changed to mean `wanted`. If it has comments, all else stays as it was.
 * Where our reader does not confirm the meaning, the text is written afresh, with a warning. The file must be valid YAML.
 */
export async function editYaml(
  { path, bytes, octal }: YamlFile,
  wanted: Value,
  log: { warn(message: string): void },
  options: YamlOptions = {},
): Promise<string> {
  const read = (text: string): Value => parseYaml(text, { file: path, duplicateKeys: 'last', octal });
  const old = decodeText(bytes, path);
  const mark = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? '\ufeff' : '';
  const lineEnd = /\r?\n/.exec(old)?.[0] ?? '\n';
  // Without comments a file takes Salt's form, sorted and a line an entry, which scripts that read it rely on.
  if (!/(^|\s)#/.test(old)) return mark + toYaml(wanted, options).replaceAll('\n', lineEnd);
  const edited = await editInPlace(old.endsWith('\n') ? old : old + lineEnd, wanted, read, options);
  if (edited !== undefined) return mark + edited;
  log.warn(`${path} cannot be edited in place. It is written afresh, and its comments and layout are lost.`);
  return toYaml(wanted, options);
}
