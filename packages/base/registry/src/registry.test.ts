import { expect, test } from 'vitest';
import { Registry, tableSource } from './index.ts';

const sources = {
  tree: {
    ...tableSource(
      new Map([
        ['json', 'tree'],
        ['mine', 'tree'],
      ]),
    ),
    faultOf: (name) => (name === 'yaml' ? 'Broken' : undefined),
  },
  ours: tableSource(
    new Map([
      ['json', 'ours'],
      ['yaml', 'ours'],
      ['text', 'ours'],
    ]),
  ),
};

test.each([
  ['renderers', {}, 'json', 'tree', undefined],
  ['renderers', {}, 'text', 'ours', undefined],
  ['renderers', {}, 'yaml', undefined, 'Broken'],
  ['renderers', {}, 'constructor', undefined, undefined],
  ['output', {}, 'json', 'ours', undefined],
  ['output', {}, 'mine', 'tree', undefined],
  [
    'renderers',
    { disable_renders: ['mine'] },
    'mine',
    undefined,
    "The setting 'disable_renders' forbids the renderer 'mine'.",
  ],
  [
    'output',
    { disable_outputs: ['json_out'] },
    'json',
    undefined,
    "The setting 'disable_outputs' forbids the outputter 'json'.",
  ],
])('among %s with %j, %s is from %s', (kind, settings, name, found, reason) => {
  const registry = new Registry(kind, sources, settings);
  expect([registry.find(name), registry.whyMissing(name)]).toEqual([found, reason]);
  if (!found) expect(() => registry.require(name)).toThrow(`'${name}' is not available.`);
});
