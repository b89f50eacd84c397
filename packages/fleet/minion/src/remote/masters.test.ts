import { expect, test } from 'vitest';
import { listMasters, nameOf } from './masters.ts';

const listed = (master, more = {}) =>
  listMasters({ id: 'web1', bus_port: 4507, master_type: 'str', master, ...more }).map(nameOf);

test.each([
  ['salt', 'salt:4507'],
  [' salt.example.com:4607 ', 'salt.example.com:4607'],
  ['::1', '[::1]:4507'],
  ['fe80::1%eth0', '[fe80::1%eth0]:4507'],
  ['[2001:db8::7]', '[2001:db8::7]:4507'],
  ['[::1]:4607', '[::1]:4607'],
])('%j is %s', (entry, name) => {
  expect(listed([entry])).toEqual([name]);
});

test.each(['', 'a:', 'a:0', 'a:65535', 'a:http', 'a, b', 'a,b', 'tcp://a:4507'])('%j is refused', (entry) => {
  expect(() => listed([entry])).toThrow('is neither a host nor host:port');
});

const firstChoices = (masters, more) =>
  Array.from({ length: 900 }, (_, number) => listed(masters, { id: `web${number}`, ...more })[0]);

test('a fleet spreads evenly, and a further master moves minions only to itself', () => {
  const [two, three] = [firstChoices(['a', 'b']), firstChoices(['c', 'b', 'a'])];
  for (const name of ['a:4507', 'b:4507', 'c:4507']) {
    expect(three.filter((first) => first === name).length / 900).toBeCloseTo(1 / 3, 1);
  }
  expect(three.every((first, index) => first === 'c:4507' || first === two[index])).toBe(true);
});

test.each([
  [{ master_type: 'failover' }, 1],
  [{ random_master: false }, 1],
  [{ master_type: 'failover', random_master: true }, 2],
  [{ master_type: 'failover', master_shuffle: true }, 2],
  [{ master_type: 'distributed' }, 2],
])('with %j there are %i first choices', (settings, count) => {
  expect(new Set(['b:4507', ...firstChoices(['b', 'a'], settings)]).size).toBe(count);
});

test('a master that is listed twice counts once, and what cannot be honoured is named', () => {
  expect(listed(['a', 'a:4507'])).toEqual(['a:4507']);
  expect(() => listed([])).toThrow('names no master');
  expect(() => listed(['own.pick'], { master_type: 'func' })).toThrow('master_type: func');
});
