import { expect, test } from 'vitest';
import { wordsOnWatch } from './define.ts';

test.each([
  [undefined, undefined],
  [{ doc: 'Restarts it.\n\nSlowly.' }, 'When a watched state changes: Restarts it.'],
  [{ doc: 'Runs it.\n\nOnce.' }, 'It also acts when a watched state changes.'],
])('the reaction %j is told in one line', (onWatch, words) => {
  expect(wordsOnWatch({ doc: 'Runs it.\n\nOnce.', onWatch })).toBe(words);
});
