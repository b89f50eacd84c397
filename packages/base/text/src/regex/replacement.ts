import { repr, UserError } from '@saltern/values';
import { CONTROL_ESCAPES } from './characters.ts';
import type { Pattern } from './parse.ts';

/** Literal text, and the numbers of the groups that go between. */
type Replacement = readonly (string | number)[];

const PART = /[^\\]+|\\(?:g<([^>]*)>|(0[0-7]{0,2}|[0-3][0-7]{2})|(\d\d?)|(.?))/gs;

/** Reads a replacement as `re.sub` does: `\1`, `\g<name>` and escapes such as `\n`. A `$` is plain text. */
export function parseReplacement(template: string, { groupCount, groupNames }: Pattern): Replacement {
  return Array.from(template.matchAll(PART), ({ 0: part, 1: name, 2: octal, 3: digits, 4: escaped, index }) => {
    const fault = (problem: string): UserError =>
      new UserError(`Invalid replacement ${repr(template)}: ${problem} at position ${index}`);
    if (octal !== undefined) return String.fromCharCode(Number.parseInt(octal, 8));
    const group = name ?? digits;
    if (group !== undefined) {
      const number = /^\d+$/.test(group) ? Number(group) : groupNames.get(group);
      if (number === undefined) throw fault(`unknown group name '${group}'`);
      if (number > groupCount) throw fault(`invalid group reference ${number}`);
      return number;
    }
    if (escaped === undefined) return part;
    if (escaped === '') throw fault('bad escape (end of pattern)');
    const control = CONTROL_ESCAPES[escaped];
    if (control === undefined && /[A-Za-z]/.test(escaped)) throw fault(`bad escape ${part}`);
    return control ?? part;
  });
}
