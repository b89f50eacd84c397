import { expect, test } from 'vitest';
import { parseAnswer } from './json.ts';

test('numbers that are not finite are read, and the same words in a text stay text', () => {
  const text = String.raw`{"NaN": [NaN, Infinity, -Infinity, 1.5], "a\"": "\\", "b": "\": Infinity"}`;
  expect(parseAnswer(text)).toEqual({ NaN: [NaN, Infinity, -Infinity, 1.5], 'a"': '\\', b: '": Infinity' });
});
