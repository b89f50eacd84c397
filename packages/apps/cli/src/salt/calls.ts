import type { JobRequest } from '@saltern/client';
import { parseFunctionArguments } from '@saltern/jobs';
import { UserError } from '@saltern/values';

/** A separator that stands alone anywhere means that those inside words are plain text. */
function groupsOf(words: readonly string[], separator: string): string[][] {
  const standsAlone = words.includes(separator);
  const groups: string[][] = [[]];
  for (const word of words) {
    const pieces = standsAlone && word !== separator ? [word] : word.split(separator);
    for (const [index, piece] of pieces.entries()) {
      if (index > 0) groups.push([]);
      if (piece !== '' || word === '') groups.at(-1)?.push(piece);
    }
  }
  return groups;
}

/** One function with its arguments, or several: `test.echo,cmd.run hello , uptime`. */
export function callsOf(
  functions: string,
  words: readonly string[],
  separator: string,
  noParse?: string[],
): Pick<JobRequest, 'calls' | 'compound'> {
  const names = functions.split(',');
  const compound = names.length > 1;
  const groups = compound ? groupsOf(words, separator) : [words];
  if (words.length > 0 && groups.length !== names.length) {
    const hint = `Put '${separator}' between them, also around a function that takes none.`;
    throw new UserError(`There are ${names.length} functions, but arguments for ${groups.length}`, { hint });
  }
  return {
    compound,
    calls: names.map((fun, index) => ({ fun, ...parseFunctionArguments(fun, groups[index] ?? [], noParse) })),
  };
}
