import { mergeInto } from '@saltern/values';
import { expect, test } from 'vitest';
import { renderEnvironment } from '../../../../../test/support/render-environment.ts';
import { Provenance } from '../provenance/provenance.ts';
import { renderDocument } from './render.ts';

/** Counts how often anything starts to go through it. */
class Counted extends Map {
  walks = 0;
}
for (const name of ['keys', 'values', 'entries', 'forEach', Symbol.iterator]) {
  Counted.prototype[name] = function (...args) {
    this.walks++;
    return Map.prototype[name].apply(this, args);
  };
}

const functions = {
  has: async () => true,
  call: async (name, [first, second]) => (name.endsWith('.get') ? second : mergeInto(first, second)),
};

async function render(source) {
  const big = new Counted(Array.from({ length: 200 }, (_, index) => [`k${index}`, index]));
  const environment = { ...renderEnvironment(), functions, provenance: new Provenance() };
  const { text } = await renderDocument({ source, saltenv: 'base', variables: new Map([['big', big]]) }, environment);
  return { text, walks: big.walks };
}

test.each([
  "salt['defaults.merge'](big, {'a' ~ n: {'b': n}})",
  "salt['slsutil.update'](big, {'a' ~ n: n})",
  "salt['pillar.get']('absent', big)",
  "big | set_dict_key_value('a:' ~ n, n)",
  "big | append_dict_key_value('a:b', n)",
  "big | extend_dict_key_value('a:b', [n])",
  "big | update_dict_key_value('a:b', {n: n})",
  "big | traverse('a:b')",
  "list.append({'peers': big})",
  'big.update({(n, n): n})',
])('%s in a loop does not go through a large value for each turn', async (expression) => {
  const walks = async (turns) =>
    (await render(`{% set list = [] %}{% for n in range(${turns}) %}{% do ${expression} %}{% endfor %}`)).walks;
  expect(await walks(50)).toBe(await walks(5));
});

test.each(['big.a.update(b=nope)', "big.a.setdefault('b', nope)", 'big.l.append(nope)', 'big.l.extend([[nope]])'])(
  'what %s hides in a value that has been looked through is still found',
  async (expression) => {
    const source = `{% do big.update(a={}, l=[]) %}{{ big | is_dict }}{% do ${expression} %}{{ big | is_dict }}`;
    await expect(render(source)).rejects.toThrow("'nope' is undefined");
  },
);

test('a large dict finds equal keys, also after they were taken out or put back', async () => {
  const probe = '{{ (1, 2) in big, true in big, big | length }}';
  const changes = ['update({(1, 2): 0, 1: 0})', 'pop((1.0, 2))', 'update({(1, 2): 0, true: 1})'];
  const { text } = await render(probe + changes.map((change) => `{% do big.${change} %}${probe}`).join(''));
  expect(text).toBe('(False, False, 200)(True, True, 202)(False, True, 201)(True, True, 202)');
});
