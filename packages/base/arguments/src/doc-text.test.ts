import { expect, test } from 'vitest';
import * as z from 'zod';
import { arg } from './arg.ts';
import { docText } from './doc-text.ts';

test('paragraphs, examples and arguments stand apart, without the arguments that do nothing', () => {
  const args = z.object({ old: arg.ignored(), count: arg.integer.default(1).describe('How many.\n\nAt most 9.') });
  expect(docText({ doc: 'Counts.\n\nFrom 1.', examples: ['a:\n  b.c: []\n'], args }, ['A note.'])).toBe(
    'Counts.\n\nFrom 1.\n\nA note.\n\nExample:\n    a:\n      b.c: []\n\ncount (integer, default 1)\n    How many.\n\n    At most 9.',
  );
});

test('long lines are broken between words, and code is not', () => {
  const [words, address] = ['word '.repeat(17).trim(), 'x'.repeat(90)];
  const code = `    ${words} ${words}`;
  const doc = `${words} ${words} ${address} end\n\n${code}`;
  expect(docText({ doc, args: z.object({}) })).toBe(`${words}\n${words}\n${address}\nend\n\n${code}`);
});
