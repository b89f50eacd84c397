import { compileGlob, compileRegex, isGlob } from '@saltern/text';
import { UserError } from '@saltern/values';
import { SlowTargetError, type TimeLimit } from '../time-limit.ts';

export type TextTest = (text: string) => boolean;

// Reading a pattern and matching a glob cannot be stopped, so under a time limit their size is bounded.
const LONGEST_PATTERN = 32_768;
const MOST_GLOB_STEPS = 2e8;
/** Most globs are of this kind, which needs no search. */
const ONE_STAR = /^([^*?[]*)\*([^*?[]*)$/;

export function checkPattern(pattern: string, limit: TimeLimit | undefined): void {
  limit?.check();
  if (limit && pattern.length > LONGEST_PATTERN)
    throw new UserError(`A pattern in a target can have at most ${LONGEST_PATTERN} characters`);
}

/** Whether a shell pattern fits the whole of a text. */
export function globTest(pattern: string, limit: TimeLimit | undefined): TextTest {
  checkPattern(pattern, limit);
  const [, start, end] = (pattern.isWellFormed() && ONE_STAR.exec(pattern)) || [];
  if (start !== undefined && end !== undefined)
    return (text) => text.length >= start.length + end.length && text.startsWith(start) && text.endsWith(end);
  const fits = compileGlob(pattern);
  if (!limit || !isGlob(pattern)) return fits;
  return (text) => {
    limit.check();
    if (pattern.length * text.length > MOST_GLOB_STEPS) throw new SlowTargetError();
    return fits(text);
  };
}

/** Whether a regular expression fits the start of a text. */
export function startTest(pattern: string, ignoreCase: boolean, limit: TimeLimit | undefined): TextTest {
  checkPattern(pattern, limit);
  try {
    const regex = compileRegex(pattern, { ignoreCase, timeoutMs: limit?.limitMs });
    return (text) => {
      limit?.check();
      try {
        return Boolean(regex.match(text));
      } catch (cause) {
        throw limit && cause instanceof UserError ? new SlowTargetError(cause) : cause;
      }
    };
  } catch (cause) {
    if (!(cause instanceof UserError)) throw cause;
    throw new UserError(`Invalid regular expression in the target '${pattern}': ${cause.message}`, { cause });
  }
}
