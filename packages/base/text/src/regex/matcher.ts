import { Backtracker, splitsCharacter } from './backtracker.ts';
import type { Pattern } from './parse.ts';
import { translate } from './translate.ts';

export interface PyMatch {
  /** All that matched. `start` and `end` are offsets for `slice`. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
  /** Python's `groups()`: group 1 comes first, and a group that took no part is null. */
  readonly groups: readonly (string | null)[];
}

export type Matcher = (text: string, from: number) => PyMatch | undefined;

const FORMS = {
  anywhere: (source: string) => source,
  start: (source: string) => source,
  whole: (source: string) => `(?:${source})$`,
  // JavaScript lets an optional group match only if it consumes something.
  nonEmpty: (source: string) => `(?:${source})?`,
};

export type Form = keyof typeof FORMS;

export function translatedMatcher(pattern: Pattern, form: Form): Matcher {
  const flags = `u${form === 'anywhere' ? 'g' : 'y'}${pattern.ignoreCase ? 'i' : ''}`;
  const regExp = new RegExp(FORMS[form](translate(pattern)), flags);
  return (text, from) => {
    regExp.lastIndex = from;
    let found = regExp.exec(text);
    // V8 also tries lookarounds between the two halves of a character.
    while (found && splitsCharacter(text, found.index)) {
      regExp.lastIndex = found.index + 1;
      found = regExp.exec(text);
    }
    if (!found) return undefined;
    const groups: (string | null)[] = [];
    for (let number = 1; number <= pattern.groupCount; number++) groups.push(found.groups?.[`g${number}`] ?? null);
    return { text: found[0], start: found.index, end: found.index + found[0].length, groups };
  };
}

export function backtrackingMatcher(pattern: Pattern, form: Form): Matcher {
  const backtracker = new Backtracker(pattern);
  return (text, from) => {
    const accepts = (end: number): boolean =>
      form === 'whole' ? end === text.length : form !== 'nonEmpty' || end > from;
    const last = form === 'anywhere' ? text.length : from;
    for (let start = from; start <= last; start++) {
      const found = !splitsCharacter(text, start) && backtracker.matchAt(text, start, accepts);
      if (found) return { text: text.slice(start, found.at), start, end: found.at, groups: found.groups };
    }
    return undefined;
  };
}
