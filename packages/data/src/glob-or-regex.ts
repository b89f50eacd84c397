import { UserError } from './errors.ts';
import { compileGlob } from './glob.ts';
import { compileRegex, type RegexOptions } from './regex/regex.ts';

/** Salt's loosest pattern: the whole text fits it as it is, as a glob or, if it is one, as a regular expression. */
export function compileGlobOrRegex(pattern: string, options?: RegexOptions): (text: string) => boolean {
  const fitsGlob = compileGlob(pattern);
  const fitsSimply = (text: string): boolean => text === pattern || fitsGlob(text);
  try {
    const regex = compileRegex(pattern, options);
    return (text) => fitsSimply(text) || regex.fullMatch(text) !== undefined;
  } catch (error) {
    if (error instanceof UserError) return fitsSimply;
    throw error;
  }
}
