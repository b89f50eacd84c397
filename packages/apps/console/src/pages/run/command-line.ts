import type { FunctionAnswer, JobWords } from '@saltern/overview';

/** The flag of `salt` for each type of target. It has none for `pillar_exact`. */
export const TARGET_FLAGS: Readonly<Record<string, readonly string[] | undefined>> = {
  compound: ['-C'],
  glob: [],
  pcre: ['-E'],
  list: ['-L'],
  grain: ['-G'],
  grain_pcre: ['-P'],
  pillar: ['-I'],
  pillar_pcre: ['-J'],
  pillar_exact: undefined,
  ipcidr: ['-S'],
  saltclass: ['-K'],
  nodegroup: ['-N'],
};

export const SWITCHES = ['failhard', 'undo_on_failure'];

/** zsh expands a word that begins with `=`. */
const quoted = (word: string): string =>
  /^(?!=)[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;

export function commandLineOf({ tgt, tgt_type, fun, words, options }: JobWords): string | undefined {
  const typeFlags = TARGET_FLAGS[tgt_type];
  if (!typeFlags) return undefined;
  const flags = Object.entries(options).flatMap(([name, value]) => {
    const flag = `--${name.replaceAll('_', '-')}`;
    if (SWITCHES.includes(name)) return [flag];
    return value.startsWith('-') ? [`${flag}=${value}`] : [flag, value];
  });
  const operands = [tgt, fun, ...words];
  const end = operands.some((word) => word.startsWith('-')) ? ['--'] : [];
  return ['salt', ...flags, ...typeFlags, ...end, ...operands].map(quoted).join(' ');
}

/** As `salt` reads it. A list's ids may stand apart by blanks too. */
export const targetOf = (typed: string, type: string): string =>
  type === 'list'
    ? typed
        .split(/[\s,]+/)
        .filter(Boolean)
        .join()
    : typed.trim();

export const linesOf = (text: string): string[] => text.split('\n').filter((line) => line.trim() !== '');

const isKeyword = (word: string): boolean => /^[\p{L}_][\p{L}\p{N}_.-]*=(?!=)/u.test(word);

/** `name==x` would be no keyword. */
export const keywordOf = (name: string, value: string): string =>
  `${name}=${value.startsWith('=') ? JSON.stringify(value).replaceAll('#', '\\x23') : value}`;

/**
 * The words for what was typed into a function's fields, followed by `more`. The first and the required ones go by
 * position, as people write them and as access rules expect them.
 */
export function wordsOf(
  fun: string,
  { parameters, positions }: FunctionAnswer,
  values: Readonly<Record<string, string>>,
  more: readonly string[],
): string[] {
  const hasRest = more.some((word) => !isKeyword(word));
  let isInOrder = true;
  const words = parameters.flatMap(({ name, required, collects }, place) => {
    const value = collects ? '' : (values[name] ?? '');
    // `secret.seal` takes every word as it stands.
    const isPlain = value !== '' && (fun === 'secret.seal' || !isKeyword(value));
    isInOrder &&= isPlain && place < positions && (hasRest || required || (place === 0 && name !== 'test'));
    return value === '' ? [] : isInOrder ? value : keywordOf(name, value);
  });
  return [...words, ...more];
}
