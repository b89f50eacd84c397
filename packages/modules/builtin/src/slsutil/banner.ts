import { arg, defineFunction } from '@saltern/kit';
import { wrapLine } from '@saltern/template';
import { centred, UserError } from '@saltern/values';
import * as z from 'zod';

const WIDEST = 10_000;
const TITLE = 'THIS FILE IS MANAGED BY SALT - DO NOT EDIT';
const TEXT =
  'The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning.';

export const banner = defineFunction({
  doc: 'A boxed comment for the top of a managed file, which warns against editing it.',
  examples: ['salt web1 slsutil.banner width=60'],
  args: z.object({
    width: arg.integer.default(72).describe('The width of the box.'),
    commentchar: arg.text.default('#').describe('What starts and ends each line.'),
    borderchar: arg.text.default('#').describe('The character of the top and bottom lines.'),
    blockstart: arg.text.optional().describe('A line before the box, such as `/**`.'),
    blockend: arg.text.optional().describe('A line after it.'),
    title: arg.text.default(TITLE).describe('Centred, at the top.'),
    text: arg.text.default(TEXT).describe('Wrapped, below the title.'),
    newline: arg.flag.default(false).describe('End with a newline.'),
  }),
  run({ width, commentchar, borderchar, blockstart, blockend, title, text, newline }) {
    const [left, right] = [commentchar.trimEnd(), commentchar.trim()];
    const inner = width - left.length - right.length - 2;
    if (inner <= 0) throw new UserError('Width is too small to render banner');
    if (width > WIDEST) throw new UserError(`A banner may be at most ${WIDEST} wide`);
    const border = commentchar + borderchar.slice(0, 1).repeat(inner + 2) + right;
    const gap = commentchar.padEnd(width - commentchar.length) + commentchar;
    const boxed = (words: string, align: (line: string) => string): string[] =>
      wrapLine(words.replace(/[\t-\r]/g, ' '), inner, true, true).map((line) => `${left} ${align(line)} ${right}`);
    const heading = boxed(title, (line) => centred(line, inner));
    const body = boxed(text, (line) => line.padEnd(inner));
    const lines = [blockstart, border, gap, ...heading, gap, ...body, border, blockend];
    return lines.filter((line) => line !== undefined).join('\n') + (newline ? '\n' : '');
  },
});
