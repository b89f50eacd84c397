import { parseYaml } from '@saltern/codecs';
import { splitShellWords } from '@saltern/text';
import { isInteger, type Mapping, unlessUserError, type Value } from '@saltern/values';
import type { Call } from './call-arguments.ts';

export interface FunctionArguments {
  readonly args: Value[];
  readonly kwargs: Mapping;
}

const keywordIn = (word: string): RegExpExecArray | null =>
  word.includes('=') ? /^([\p{L}_][\p{L}\p{N}_.-]*)=(?!=)([^\n]*)\n?$/u.exec(word) : null;

/** One word of a command line as YAML, unless it only looks like YAML, as a shell command or a password may. */
export function parseArgumentValue(text: string): Value {
  if (text === 'None') return null;
  // YAML would take a shell's `!` for a tag, drop it, and so turn the command round.
  if (text.trim() === '' || text === '|' || /^\s*!\s/.test(text)) return text;
  const value = unlessUserError(() => parseYaml(text));
  if (value === undefined) return text;
  if (value === null) return /^\s*(null|Null|NULL|~)\s*$/.test(text) ? null : text;
  if (value instanceof Map) return text.startsWith('{') ? value : text;
  if (Array.isArray(value)) return text.startsWith('[') ? value : text;
  if (isInteger(value) && text.includes('_')) return text;
  // YAML would cut a comment off, and fold the lines into one.
  return typeof value === 'string' && /[#\n]/.test(text) ? text : value;
}

/** `name=value` is a keyword argument. The values of those named in `noParse` stay text. */
export function parseFunctionArguments(
  fun: string,
  words: readonly string[],
  noParse: readonly string[] = [],
): FunctionArguments {
  // A secret is sealed exactly as it was typed, even when it looks like `0644` or `name=value`.
  if (fun === 'secret.seal') return { args: [...words], kwargs: new Map() };
  // As a number, version 1.10 would be 1.1.
  const asTyped = fun === 'inventory.packages' ? ['below', ...noParse] : noParse;
  const args: Value[] = [];
  const kwargs: Mapping = new Map();
  for (const word of words) {
    const [, name, text = ''] = keywordIn(word) ?? [];
    if (name === undefined) args.push(parseArgumentValue(word));
    else kwargs.set(name, asTyped.includes(name) ? text : parseArgumentValue(text));
  }
  return { args, kwargs };
}

/** A function and its arguments in one text, as a health check is written. */
export function parseCall(line: string): Call {
  const [fun = '', ...words] = splitShellWords(line);
  return { fun, ...parseFunctionArguments(fun, words) };
}
