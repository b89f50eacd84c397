import { expect, test } from 'vitest';
import * as z from 'zod';
import { arg } from './arg.ts';
import { parametersOf } from './parameters.ts';
import { parseArguments } from './parse.ts';

test.each([
  ['any', arg.value.optional()],
  ['any value', arg.of('any value').default(null)],
  ['text or mapping', arg.of('text', 'mapping').optional().describe('Either.')],
  ['mapping', arg.of('mapping').transform((given) => given)],
  ['list of texts', arg.list(arg.text).default([])],
  ['list of URLs', arg.list(arg.of('URL'))],
  ['list', arg.list(arg.value)],
  ['text or list of texts', z.union([arg.text, z.array(arg.text)])],
])('an argument is documented as %s', (type, one) => {
  expect(parametersOf({ args: z.object({ one }) })[0].type).toBe(type);
});

test.each([null, false, 3, ['a']])('a declared type does not refuse %j', (one) => {
  expect(parseArguments(z.object({ one: arg.of('mapping') }), { one })).toEqual({ one });
});
