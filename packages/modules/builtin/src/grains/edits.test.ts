import { parseYaml } from '@saltern/codecs';
import { clone, equals, lookupParts, repr } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { setting, storedBy } from './edits.ts';

const GRAINS = parseYaml('{s: one, l: [a, {k: 1}], d: {x: 1, 443: open}, n: null}');

test.each([
  ['s', 'one', 'Grain is already set'],
  ['s', [1], "The key 's' exists and the given value is a dict or a list. Use 'force=True' to overwrite."],
  ['d', undefined, "The key 'd' exists but is a dict or a list. Use 'force=True' to overwrite."],
  [
    's:k',
    2,
    "The key 's' value is 'one', which is different from the provided key 'k'. Use 'force=True' to overwrite.",
  ],
  ['s:one', 2, "{'s': {'one': 2}}"],
  ['n', [1], "{'n': [1]}"],
  ['new:a:b', 2, "{'new': {'a': {'b': 2}}}"],
  ['d:443', 'shut', "{'d': {'x': 1, 443: 'shut'}}"],
  ['d:x', undefined, "{'d': {443: 'open'}}"],
  ['l:k', 2, "{'l': ['a', {'k': 2}]}"],
  ['l:a', 2, "{'l': [{'a': 2}, {'k': 1}]}"],
  ['l:z', 2, "{'l': ['a', {'k': 1}, {'z': 2}]}"],
  ['l:1:k', 3, "{'l': ['a', {'k': 3}]}"],
  ['l:k', undefined, "{'l': ['a']}"],
  ['absent:x', undefined, ''],
])('setting %s to %j', (path, value, expected) => {
  const edit = setting(GRAINS, path.split(':'), value, false);
  expect(edit.kind === 'store' ? repr(storedBy(edit)) : edit.comment).toBe(expected);
});

test('what was set can be looked up, and the old grains stay as they were', () => {
  const path = fc.array(fc.constantFrom('s', 'l', 'd', 'n', 'a', 'k', 'x', '443'), { minLength: 1, maxLength: 4 });
  const property = fc.property(fc.array(fc.tuple(path, fc.integer())), (steps) => {
    let grains = GRAINS;
    for (const [parts, value] of steps) {
      const before = clone(grains);
      const changed = new Map([...grains, ...storedBy(setting(grains, parts, value, true))]);
      expect(equals(grains, before)).toBe(true);
      expect(lookupParts(changed, parts)).toBe(value);
      grains = changed;
    }
  });
  fc.assert(property, { seed: 1 });
});
