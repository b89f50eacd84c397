import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../test/support/scratch-minion.ts';

const comments = (results: unknown): string[] => Object.values(results as object).map(({ comment }) => comment);

const OWN_STATE = `
import { readFileSync } from 'node:fs';
import { defineState, settled, z } from 'saltern';
const word = readFileSync('ROOT/word', 'utf8');
export const said = defineState({ doc: 'Speaks.', args: z.object({}), inspect() {}, plan: () => settled(word) });`;

test.each([
  ['reload_pillar: False', 'old', 'old'],
  ['reload_pillar: True', 'new', 'old'],
  ['reload_grains: True', 'new', 'new'],
])('after a state with %s, the pillar is %s and an own grain %s', async (option, pillar, grain) => {
  const { call } = await scratchMinion({
    word: 'old',
    'pillar/top.sls': "base: {'*': [word]}",
    'pillar/word.sls': "word: {{ salt['file.read']('ROOT/word') }}",
    'salt/_grains/word.js': `
import { readFileSync } from 'node:fs';
export const word = () => ({ word: readFileSync('ROOT/word', 'utf8') });`,
    'salt/web.sls': `
printf new >ROOT/word:
  cmd.run: [${option}]
{% for kind in ['pillar', 'grains'] %}
{{ kind }}:
  test.show_notification: [text: '__slot__:salt:{{ kind }}.get(word)']
{% endfor %}`,
  });
  await call('saltutil.sync_grains');
  expect(comments(await call('state.apply', 'web')).slice(1)).toEqual([pillar, grain]);
});

test.each([
  ['reload_modules: False', 'old'],
  ['reload_modules: True', 'new'],
  ["reload_modules: True, unless: 'printf new >ROOT/word'", 'old'],
  ["force_reload_modules: True, unless: 'printf new >ROOT/word'", 'new'],
])('after a state with %s, an own module is %s', async (options, word) => {
  const { call } = await scratchMinion({
    word: 'old',
    'salt/_states/word.js': OWN_STATE,
    'salt/web.sls': `
before: word.said
printf new >ROOT/word:
  cmd.run: [${options}]
after: word.said`,
  });
  const [before, , after] = comments(await call('state.apply', 'web', keywords({ sync_mods: 'states' })));
  expect([before, after]).toEqual(['old', word]);
});

test.each([
  [null, "State 'word.said' was not found"],
  ['modules', "State 'word.said' was not found"],
  ['modules,states', 'synced'],
  ['all', 'synced'],
])('sync_mods=%s', async (kinds, comment) => {
  const { call } = await scratchMinion({
    word: 'synced',
    'salt/_states/word.js': OWN_STATE,
    'salt/web.sls': 'a: word.said',
  });
  expect(comments(await call('state.apply', 'web', keywords({ sync_mods: kinds })))[0]).toContain(comment);
});

test("clear_cache removes Salt's compiled states, and nothing else", async () => {
  const { call, root } = await scratchMinion({
    'etc/minion': 'cachedir: /cache',
    'cache/highstate.cache.p': '',
    'cache/x': '',
  });
  expect(await call('state.clear_cache')).toEqual(['highstate.cache.p']);
  expect(await call('file.find', `${root}/cache`, keywords({ type: 'f' }))).toEqual([`${root}/cache/x`]);
});

test('a grain that an SLS file sets shows at once, and the next file has its pillar', async () => {
  const shown = "test.show_notification: [text: '{{ grains.role }} {{ pillar.role }}']";
  const { call } = await scratchMinion({
    'etc/grains': 'role: none',
    'pillar/top.sls': "base: {'*': [role]}",
    'pillar/role.sls': 'role: {{ grains.role }}',
    'salt/first.sls': `{% do salt['grains.setval']('role', 'web') %}\nfirst: { ${shown} }`,
    'salt/second.sls': `second: { ${shown} }`,
  });
  expect(comments(await call('state.apply', 'first,second'))).toEqual(['web none', 'web web']);
});
