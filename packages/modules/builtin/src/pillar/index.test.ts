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
