import { arg, type EditedLines, findSource, parseTextFile, type ReadContext, textOf } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { checkedKey, formatPublicKey, INVALID_KEY, keyType, type PublicKey, parsePublicKey } from './public-key.ts';

export const keyArgs = {
  user: arg.text.describe('The user whom the key lets in.'),
  enc: arg.text.default('ssh-rsa').describe('The type of a key that is given without one.'),
  comment: arg.text.default('').describe('The comment of a key that is given without one.'),
  options: arg.list(arg.text).default([]).describe("sshd's options for the key, such as `no-pty`."),
  config: arg.text
    .default('.ssh/authorized_keys')
    .describe('The file, relative to the home. `%u` stands for the user and `%h` for the home.'),
};

type KeyDefaults = Omit<PublicKey, 'key'>;

export type KeyStatus = 'add' | 'update' | 'exists';

/** A key as a state names it: a whole line of authorized_keys, or the bare key, perhaps with a comment. */
export function keyFromText(text: string, defaults: KeyDefaults): PublicKey {
  const line = parsePublicKey(text);
  const [, bare = '', bareComment] = /^(\S*)\s*(.*)$/s.exec(text.trim()) ?? [];
  return {
    options: line?.options.length ? line.options : defaults.options,
    enc: line?.enc ?? keyType(defaults.enc),
    key: line?.key ?? bare,
    comment: (line ? line.comment : bareComment) || defaults.comment.trim(),
  };
}

/** A key that is to be written. One that was cut short in copying would lock its owner out without a word. */
export function keyToAuthorize(text: string, defaults: KeyDefaults): PublicKey {
  const wanted = checkedKey(keyFromText(text, defaults));
  const digits = wanted.key.replace(/=+$/, '').length;
  if (digits % 4 === 1 || wanted.key.length < Math.ceil(digits / 4) * 4) throw new UserError(INVALID_KEY);
  return wanted;
}

export const keysIn = (lines: EditedLines): PublicKey[] => lines.flatMap((line) => parsePublicKey(textOf(line)) ?? []);

/** The keys in a file of the file roots or of the minion; `undefined` if there is no such file. */
export async function keysFromSource(
  context: ReadContext,
  source: string,
  { options = [], saltenv }: { readonly options?: readonly string[]; readonly saltenv?: string },
): Promise<PublicKey[] | undefined> {
  const found = await findSource(context, source, { saltenv });
  if (found === undefined) return undefined;
  const keys = keysIn(parseTextFile(source, context.host.files.read(found.localPath)).lines);
  if (keys.length === 0) throw new UserError(`No keys detected in ${source}. Is file properly formatted?`);
  return keys.map((key) => checkedKey(options.length > 0 ? { ...key, options } : key));
}

export function statusOf(lines: EditedLines, wanted: PublicKey): KeyStatus {
  const held = keysIn(lines).filter(({ key }) => key === wanted.key);
  if (held.length === 0) return 'add';
  return held.every((key) => formatPublicKey(key) === formatPublicKey(wanted)) ? 'exists' : 'update';
}

/** Of a key that is listed twice, the last listing. */
export const distinctKeys = (keys: readonly PublicKey[]): PublicKey[] => [
  ...new Map(keys.map((key) => [key.key, key])).values(),
];

export function withKeys(lines: EditedLines, keys: readonly PublicKey[]): EditedLines {
  const wanted = new Map(keys.map((key) => [key.key, formatPublicKey(key)]));
  const held = new Set(keysIn(lines).map(({ key }) => key));
  const updated = lines.map((line) => {
    const old = parsePublicKey(textOf(line));
    const text = old && wanted.get(old.key);
    return old === undefined || text === undefined || text === formatPublicKey(old) ? line : text;
  });
  return [...updated, ...[...wanted].flatMap(([key, text]) => (held.has(key) ? [] : [text]))];
}

export function withoutKeys(lines: EditedLines, keys: readonly Pick<PublicKey, 'key'>[]): EditedLines {
  const doomed = new Set<string | undefined>(keys.map(({ key }) => key));
  return lines.filter((line) => !doomed.has(parsePublicKey(textOf(line))?.key));
}
