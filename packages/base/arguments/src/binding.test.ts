import { mapping, type Value } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { arg } from './arg.ts';
import { bindArguments } from './binding.ts';
import { parseArguments } from './parse.ts';

const args = z.object({
  name: arg.text,
  force: arg.flag.default(false),
  count: arg.integer.optional(),
  items: arg.list(arg.text).default([]),
  value: arg.value.default('none'),
});

test('the arguments are those that the whole schema would give', () => {
  const value = fc.constantFrom<Value>('a', '7', 'yes', 1, true, ['x']);
  const fields = { name: value, force: value, count: value, items: value, value };
  const agrees = fc.property(fc.record(fields, { requiredKeys: [] }), (given) => {
    const whole = args.safeParse(given);
    if (whole.success) expect(parseArguments(args, given)).toEqual(whole.data);
    else expect(() => parseArguments(args, given)).toThrow();
  });
  fc.assert(agrees, { seed: 2, numRuns: 300 });
});

test('two calls never share a default list', () => {
  expect(parseArguments(args, { name: 'a' }).items).not.toBe(parseArguments(args, { name: 'a' }).items);
});

test('null stands for an absent argument, unless it is a value of its own', () => {
  expect(parseArguments(args, { name: 'a', force: null, value: null })).toMatchObject({ force: false, value: null });
});

test('a rule about several arguments is kept', () => {
  const ruled = args.refine(({ force, count }) => !force || count !== undefined, 'Forcing needs a count');
  expect(() => parseArguments(ruled, { name: 'a', force: true })).toThrow('Forcing needs a count');
});

test.each<[Value[], Record<string, Value>, string]>([
  [[], {}, 'Missing arguments: name'],
  [['a'], { name: 'b' }, "It got two values for the argument 'name'"],
  [['a'], { froce: true }, 'The following keyword arguments are not valid: froce'],
  [['a', 'perhaps'], {}, "'force' must be True or False"],
])('%j with %j is refused', (positional, named, message) => {
  expect(() => bindArguments({ args }, positional, mapping(named))).toThrow(message);
});
