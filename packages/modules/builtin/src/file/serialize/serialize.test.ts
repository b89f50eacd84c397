import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchMinion } from '../../../../../../test/support/scratch-minion.ts';

test.each([
  ['json', '\ufeff{"main": {"kept": 1.0}}\r\n', '{\n  "main": {\n    "added": "x",\n    "kept": 1.0\n  }\n}\n'],
  ['yaml', 'main: {kept: 1.0}', 'main:\n  added: x\n  kept: 1.0\n'],
  ['yaml', '\ufeffmain: # c\r\n    mode: 0644\r\n', '\ufeffmain: # c\r\n    mode: 0644\r\n    added: x\r\n'],
  ['toml', '[main]\nkept = 1.0\nwhole = 2\n', '[main]\nkept = 1.0\nwhole = 2\nadded = "x"\n'],
  ['configparser', '[main]\r\nKept: a\r\n  b\r\n', '[main]\nkept = a\n\tb\nadded = x\n\n\n'],
])('%s merges into a file, once', async (serializer, before, after) => {
  const { root, state } = await scratchMinion({ file: before });
  const args = { name: join(root, 'file'), serializer, dataset: { main: { added: 'x' } }, merge_if_exists: true };
  expect((await state('file.serialize', args)).changes).toEqual({
    diff: { main: { added: { old: '<_null_>', new: 'x' } } },
  });
  expect([readFileSync(args.name, 'utf8'), (await state('file.serialize', args)).changes]).toEqual([after, {}]);
});

test.each<[object, string]>([
  [{ merge_if_exists: true }, 'Failed to deserialize existing data'],
  [{ serializer_opts: [{ indnet: 4 }] }, 'indnet'],
])('%j fails and leaves the file', async (args, comment) => {
  const { root, state } = await scratchMinion({ file: '{"cut": ' });
  const name = join(root, 'file');
  expect((await state('file.serialize', { name, serializer: 'json', dataset: { a: 1 }, ...args })).comment).toContain(
    comment,
  );
  expect(readFileSync(name, 'utf8')).toBe('{"cut": ');
});
