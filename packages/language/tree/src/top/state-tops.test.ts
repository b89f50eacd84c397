import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../../test/support/scratch-minion.ts';

test.each<[string, Record<string, string>, object]>([
  ['a blank file, section or target gives nothing', { 'salt/top.sls': "base:\n  '*':\ndev:" }, {}],
  ['one name may stand for a list', { 'salt/top.sls': "base: {'*': a}" }, { base: ['a'] }],
  [
    'an item may name another environment',
    { 'salt/top.sls': "base: {'*': [a, {dev: b}]}" },
    { base: ['a'], dev: ['b'] },
  ],
  [
    'a subfilter counts where both targets match',
    { 'salt/top.sls': "base: {'m*': [{subfilter: {'*1': [a], '*2': [b]}}], 'x*': [{subfilter: {'*': [c]}}]}" },
    { base: ['a'] },
  ],
  [
    'top files that include each other are read once',
    {
      'salt/top.sls': "include: ['t.*']\nbase: {'*': [a]}",
      'salt/t/one.sls': "include: [top, t.one]\nbase: {'m*': [b]}",
    },
    { base: ['a', 'b'] },
  ],
  [
    'node groups come from the config',
    { 'etc/minion': 'nodegroups: {g: [minion1]}', 'salt/top.sls': 'base: {g: [{match: nodegroup}, a], N@g: [b]}' },
    { base: ['a', 'b'] },
  ],
])('%s', async (_rule, files, expected) => {
  expect(await (await scratchMinion(files)).call('state.show_top')).toEqual(expected);
});

test.each([
  ['- a', 'top.sls: A top file must map environments to their targets'],
  ["base:\n  '*':\n    a: b", "top.sls:2: The target '*' must have a list of SLS names"],
  ["base:\n  '*':\n    - a\n    - [b]", "top.sls:4: ['b'] is not the name of an SLS"],
  ["{# a\nnote #}\nbase:\n  'os:x':\n    - match: grains", "top.sls:4: Unknown target type 'grains'"],
])('%j is refused at its line', async (top, message) => {
  const minion = await scratchMinion({ 'salt/top.sls': top });
  expect(String((await minion.run('state.apply', keywords({ test: true }))).value)).toContain(message);
});
