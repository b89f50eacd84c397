import { arg, defineFunction } from '@saltern/kit';
import { isTruthy } from '@saltern/values';
import * as z from 'zod';
import { banner } from './banner.ts';
import { renderer } from './renderer.ts';
import { deserialize, serialize } from './serializing.ts';

export const functions = {
  banner,
  renderer,
  serialize,
  deserialize,
  boolstr: defineFunction({
    doc: 'One of two words, by whether a value is true.',
    args: z.object({
      value: arg.of('any value').describe('The value.'),
      true: arg.of('any value').default('true').describe('The word for a true value.'),
      false: arg.of('any value').default('false').describe('The word for a false one.'),
    }),
    run: (args) => (isTruthy(args.value) ? args.true : args.false),
  }),
};
