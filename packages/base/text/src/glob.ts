import { compareText } from '@saltern/values';

type Token = '*' | ((character: string) => boolean);

function characterClass(body: readonly string[]): (character: string) => boolean {
  const negated = body[0] === '!';
  const members = (negated ? body.slice(1) : body).map((member) => member.codePointAt(0) as number);
  const ranges: [number, number][] = [];
  for (let at = 0; at < members.length; at++) {
    const low = members[at] as number;
    const isRange = members[at + 1] === 0x2d && at + 2 < members.length;
    if (isRange) at += 2;
    ranges.push([low, members[at] as number]);
  }
  return (character) => {
    const code = character.codePointAt(0) as number;
    return ranges.some(([low, high]) => low <= code && code <= high) !== negated;
  };
}

function tokenize(pattern: string): Token[] {
  const characters = [...pattern];
  const tokens: Token[] = [];
  for (let at = 0; at < characters.length; at++) {
    const own = characters[at];
    // A `]` that comes first in a class is a member of it.
    const end = own === '[' ? characters.indexOf(']', at + (characters[at + 1] === '!' ? 3 : 2)) : -1;
    if (end >= 0) {
      tokens.push(characterClass(characters.slice(at + 1, end)));
      at = end;
    } else tokens.push(own === '*' ? '*' : (character) => own === '?' || character === own);
  }
  return tokens;
}

export const isGlob = (pattern: string): boolean => /[*?[]/.test(pattern);

/**
 * A shell pattern as Python's fnmatch reads it: `*` crosses `/` and `.`, and there is no escape character.
 * It is not turned into a regular expression, where many stars would take exponential time.
 */
export function compileGlob(pattern: string): (text: string) => boolean {
  if (!isGlob(pattern)) return (text) => text === pattern;
  const tokens = tokenize(pattern);
  return (text) => {
    const characters = [...text];
    let [token, at, star, resume] = [0, 0, -1, 0];
    while (at < characters.length) {
      const wanted = tokens[token];
      if (wanted === '*') [star, resume, token] = [token, at, token + 1];
      else if (wanted?.(characters[at] as string)) [token, at] = [token + 1, at + 1];
      else if (star >= 0) [token, at, resume] = [star + 1, resume + 1, resume + 1];
      else return false;
    }
    return tokens.slice(token).every((rest) => rest === '*');
  };
}

export const matchesGlob = (pattern: string, text: string): boolean => compileGlob(pattern)(text);

/**
 * The paths that a shell would make of a pattern, where `*` matches neither a slash nor a leading dot.
 * `namesIn` lists a folder, and gives nothing for anything else. A part without a pattern is not checked to exist.
 */
export function globPaths(pattern: string, namesIn: (folder: string) => readonly string[]): string[] {
  let prefixes = [''];
  for (const part of pattern.split('/')) {
    const fits = compileGlob(part);
    const isShown = (name: string): boolean => fits(name) && (part.startsWith('.') || !name.startsWith('.'));
    const namesFor = (prefix: string): string[] =>
      isGlob(part)
        ? namesIn(prefix || '.')
            .filter(isShown)
            .sort(compareText)
        : [part];
    prefixes = prefixes.flatMap((prefix) => namesFor(prefix).map((name) => `${prefix}${name}/`));
  }
  return prefixes.map((prefix) => prefix.slice(0, -1));
}
