import { expect, test } from 'vitest';
import { scratchMinion } from '../../../../../test/support/scratch-minion.ts';

test('file_exists looks in the pillar roots, and nowhere else', async () => {
  const { call } = await scratchMinion({
    'pillar/top.sls': "base: {'*': [{{ 'own' if salt['pillar.file_exists']('own.sls') else 'absent' }}]}",
    'pillar/own.sls': 'found: yes',
    'salt/web.sls': '',
  });
  expect(await call('pillar.items')).toEqual({ found: true });
  const asked = [['own.sls', 'base'], ['own.sls', 'dev'], ['web.sls'], ['../salt/web.sls']];
  const answers = await Promise.all(asked.map((args) => call('pillar.file_exists', ...args)));
  expect(answers).toEqual([true, false, false, false]);
});

test.each(['pillar', 'grains', 'config'])("a template's %s.get gives what a whole call does", async (module) => {
  const { call } = await scratchMinion({
    'etc/minion': 'grains: {site: {rack: 7, none: null}}\nown: [a, {b: 1}]',
    'pillar/top.sls': "base: {'*': [own]}",
    'pillar/own.sls': '{site: {rack: 1, hall: [x]}, ports: {443: tls}, master: {far: 2}, none: null}',
  });
  const render = (more) =>
    call(
      'slsutil.renderer',
      null,
      `{% set get = salt['${module}.get'] %}{% for round in [1, 2] %}
        {% for path in ['site', 'site:rack', 'site:none', 'site:hall:0', 'ports:443', 'own:b', 'far', 'none', 'absent', ''] %}
          {{ [get(path${more}), get(path, none${more}), get(path, default=[1]${more}), get(path, nope${more}) is defined] }}
        {% endfor %}
        {% do pillar.update(absent=round) %}{% do salt['grains.setval']('far', 5) %}
      {% endfor %}{% do salt['grains.delkey']('far') %}`,
      'jinja',
    );
  const quick = await render('');
  expect(quick).toContain("['', None, [1], False]");
  expect(quick).toBe(await render(", delimiter=':'"));
});
