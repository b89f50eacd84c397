import { expect, test } from 'vitest';
import { stateKeywords } from '../run/state-arguments.ts';
import { COMMON_ARGUMENTS } from './common-arguments.ts';

test('each argument that every state takes is documented once', () => {
  const names = COMMON_ARGUMENTS.flatMap(({ args }) => args.map(({ name }) => name));
  expect(names.sort()).toEqual(stateKeywords().sort());
});
