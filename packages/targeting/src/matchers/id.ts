import { compileGlob, compileRegex, UserError } from '@saltern/data';
import type { Target } from '../target.ts';

/** Whether a regular expression fits the start of a text. */
export function startTest(pattern: string, ignoreCase: boolean): (text: string) => boolean {
  try {
    const regex = compileRegex(pattern, { ignoreCase });
    return (text) => Boolean(regex.match(text));
  } catch (cause) {
    if (!(cause instanceof UserError)) throw cause;
    throw new UserError(`Invalid regular expression in the target '${pattern}': ${cause.message}`, { cause });
  }
}

export function globTarget(pattern: string): Target {
  const fits = compileGlob(pattern);
  return { matches: ({ id }) => fits(id) };
}

export function pcreTarget(pattern: string): Target {
  const fits = startTest(pattern, false);
  return { matches: ({ id }) => fits(id) };
}
