import { mapping, type Value } from '@saltern/values';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { arg } from '../../../../base/arguments/src/arg.ts';
import { bindArguments } from '../../../../base/arguments/src/binding.ts';

const args = z.object({
  win_inheritance: arg.ignored(true),
  only: arg.unsupported('name each one', false),
  user: arg.text.optional(),
});

function bind(positional: Value[], named: Record<string, Value> = {}) {
  const warnings: string[] = [];
  const bound = bindArguments({ args }, positional, mapping(named), { warn: (message) => warnings.push(message) });
  return { user: bound.user, warnings };
}

test.each<[Value[]]>([[[true, false, 'ann']], [[null, null, 'ann']], [['yes', 'False', 'ann']]])(
  'the values %j only fill their positions',
  (positional) => expect(bind(positional)).toEqual({ user: 'ann', warnings: [] }),
);

test('an ignored argument that asks for something is warned of', () => {
  expect(bind([], { win_inheritance: false }).warnings).toEqual([expect.stringContaining('"win_inheritance"')]);
});

test('an unsupported argument that asks for something is refused', () => {
  expect(() => bind([], { only: 'a' })).toThrow("'only' is not supported: name each one");
});
