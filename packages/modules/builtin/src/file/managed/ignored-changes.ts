import { arg } from '@saltern/kit';
import { isBinary, splitLines } from '@saltern/text';
import type * as z from 'zod';
import type { Side } from './compare.ts';

export const ignoringArgs = {
  ignore_ordering: arg.flag.default(false).describe('A change of the order of lines alone sets off no requisite.'),
  ignore_whitespace: arg.flag.default(false).describe("Nor does one of that or of the blanks at lines' ends."),
  ignore_comment_characters: arg
    .list(arg.text)
    .optional()
    .describe('Nor does one of that or of what follows one of these in a line.'),
};

type Ignoring = z.output<z.ZodObject<typeof ignoringArgs>>;

export const ignoresChanges = (args: Ignoring): boolean =>
  args.ignore_ordering || args.ignore_whitespace || (args.ignore_comment_characters ?? []).some(Boolean);

/** Whether two texts differ in more than what is to be ignored. */
export function differsInSubstance(before: Side, after: Side, args: Ignoring): boolean {
  if ([before, after].some(({ size, bytes }) => size > bytes.length || isBinary(bytes))) return true;
  // Byte for byte, so that text which is not UTF-8 is told apart too.
  const marks = (args.ignore_comment_characters ?? [])
    .filter(Boolean)
    .map((mark) => Buffer.from(mark).toString('latin1'));
  const substanceOf = (bytes: Buffer): string =>
    splitLines(bytes.toString('latin1'))
      .map((line) => marks.reduce((rest, mark) => rest.split(mark, 1)[0] as string, line))
      .map((line) => (args.ignore_whitespace ? (/[^ \t-\r](.*[^ \t-\r])?/s.exec(line)?.[0] ?? '') : line))
      .filter((line) => line !== '')
      .map((line) => line.replace(/\n$/, ''))
      .sort()
      .join('\n');
  return substanceOf(before.bytes) !== substanceOf(after.bytes);
}
