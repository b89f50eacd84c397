import { UserError } from '@saltern/values';

/** Splits a command line at white space, with a shell's quotes and backslashes but none of its expansions. */
export function splitShellWords(line: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let quote: string | undefined;
  for (let at = 0; at < line.length; at++) {
    const character = line[at] as string;
    if (character === quote) quote = undefined;
    else if (character === '\\' && quote !== "'") {
      const next = line[++at];
      if (next === undefined) throw new UserError('No escaped character');
      word = (word ?? '') + (quote === undefined || next === '"' || next === '\\' ? next : character + next);
    } else if (quote !== undefined) word += character;
    else if (character === '"' || character === "'") [quote, word] = [character, word ?? ''];
    else if (!' \t\r\n'.includes(character)) word = (word ?? '') + character;
    else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  if (quote !== undefined) throw new UserError('No closing quotation');
  return word === undefined ? words : [...words, word];
}
