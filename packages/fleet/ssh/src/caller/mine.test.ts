import { loadMasterConfig, silentLog } from '@saltern/config';
import { expect, test } from 'vitest';
import { RosterMine } from './mine.ts';

test('what a host sends stands over what is gathered, with its allow_tgt', async () => {
  const gather = async (_host, { changeMine }) => {
    changeMine({ remove: [], store: [{ name: 'ip', value: 'old' }] });
    return { retcode: 0, value: null };
  };
  const config = loadMasterConfig({ configDir: '/nonexistent' });
  const mine = new RosterMine({ select: () => [{ id: 'db' }] }, config, silentLog, gather);
  const readAs = async (id) => (await mine.read({ target: '*', type: 'glob', names: ['ip'] }, id, new Map())).get('ip');
  expect(await readAs('web')).toEqual(new Map([['db', 'old']]));
  const store = [{ name: 'ip', value: 'new', allow: { target: 'lb*', type: 'glob' } }];
  mine.change({ remove: [], store }, 'db', ['ip']);
  expect([await readAs('web'), await readAs('lb1')]).toEqual([undefined, new Map([['db', 'new']])]);
});
