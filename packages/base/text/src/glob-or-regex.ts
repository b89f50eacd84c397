import { unlessUserError } from '@saltern/values';
import { compileGlob } from './glob.ts';
import { compileRegex, type RegexOptions } from './regex/regex.ts';

/** Salt's loosest pattern: the whole text fits it as it is, as a glob or, if it is one, as a regular expression. */
export function compileGlobOrRegex(pattern: string, options?: RegexOptions): (text: string) => boolean {
  const fitsGlob = compileGlob(pattern);
  const regex = unlessUserError(() => compileRegex(pattern, options));
  return (text) => text === pattern || fitsGlob(text) || regex?.fullMatch(text) !== undefined;
}
