import { arg, type TextFile } from '@saltern/kit';
import { compileRegex, type PyRegex } from '@saltern/text';
import { str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';

/** The values of Python's flags, which a state may also give as their sum. */
const FLAGS = { IGNORECASE: 2, LOCALE: 4, MULTILINE: 8, DOTALL: 16, UNICODE: 32, VERBOSE: 64, ASCII: 256 };
const FLAGS_BY_NAME = new Map(
  Object.entries(FLAGS).flatMap(([name, bit]) => [
    [name, bit] as const,
    [({ DOTALL: 'S', VERBOSE: 'X' } as Record<string, string>)[name] ?? name.charAt(0), bit] as const,
  ]),
);

export const { MULTILINE } = FLAGS;

export const flagsArg = arg
  .list(arg.value)
  .default([MULTILINE])
  .describe("Python's flags, by name or as a number. Giving any replaces the default, MULTILINE.");

export const bufsizeArg = z
  .union([z.literal('file'), arg.integer], "must be a number or 'file'")
  .optional()
  .describe('Makes no difference: the whole file is always read.');

function bitsOf(flag: Value): number {
  const bits = typeof flag === 'number' ? flag : FLAGS_BY_NAME.get(str(flag).toUpperCase());
  if (bits === undefined) throw new UserError(`Invalid re flag given: ${str(flag)}`);
  return bits;
}

/** Salt matches a file's bytes, so `\w`, `\s` and letter case are those of ASCII. */
export function compileFilePattern(pattern: string, flags: readonly Value[] = [MULTILINE]): PyRegex {
  const bits = flags.reduce<number>((sum, flag) => sum | bitsOf(flag), 0);
  const has = (bit: number): boolean => (bits & bit) !== 0;
  return compileRegex(pattern, {
    ascii: !has(FLAGS.UNICODE),
    ignoreCase: has(FLAGS.IGNORECASE),
    multiline: has(FLAGS.MULTILINE),
    dotAll: has(FLAGS.DOTALL),
    verbose: has(FLAGS.VERBOSE),
  });
}

interface MatchedText {
  readonly text: string;
  /** What ends a new line of `text`. */
  readonly newline: string;
  toBody(edited: string): string;
}

/**
 * A CRLF file is matched as if its lines ended in LF, so that `$` and `.*` stop before the CR. A pattern or
 * replacement that itself speaks of CR gets the file as it is.
 */
export function textToMatch({ body, newline }: TextFile, ...expressions: string[]): MatchedText {
  const isCrlf = newline === '\r\n' && !/(?<!\r)\n/.test(body);
  if (!isCrlf || expressions.some((one) => /\r|(?<!\\)(\\\\)*\\(r|x0[dD]|015)/.test(one))) {
    return { text: body, newline, toBody: (edited) => edited };
  }
  return { text: body.replaceAll('\r\n', '\n'), newline: '\n', toBody: (edited) => edited.replaceAll('\n', '\r\n') };
}
