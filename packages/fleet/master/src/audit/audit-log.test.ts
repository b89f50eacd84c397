import { AccessError } from '@saltern/client';
import { silentLog } from '@saltern/config';
import { expect, test } from 'vitest';
import { all, job, onBothDatabases } from '../../../../../test/support/store.ts';
import { AuditLog } from './audit-log.ts';
import { dayOf } from './deed.ts';
import { Floods } from './floods.ts';
import { jobAttempt } from './jobs.ts';
import { exportLines, search } from './search.ts';

const refusal = (address) => ({ via: 'api', address, kind: 'login', function: 'login', outcome: 'refused' });
const page = { count: 100, seconds: 60 };

test('a flood is bounded and counted, leaves room for others, and is recorded again an hour later', () => {
  const floods = new Floods();
  const admitted = (count, addressOf) =>
    Array.from({ length: count }, (_, n) => floods.admits('strangers', refusal(addressOf(n)), 0)).filter(Boolean)
      .length;
  expect(admitted(1000, () => 'one')).toBe(60);
  expect(floods.takeCounts()).toEqual([{ ...refusal('one'), count: 940 }]);
  expect(admitted(10_000, String)).toBe(240);
  const counts = floods.takeCounts();
  expect([counts.length, counts.reduce((sum, { count }) => sum + count, 0)]).toEqual([11, 9760]);
  expect(counts.at(-1).address).toBeUndefined();
  expect(floods.admits('users', { ...refusal('one'), user: 'kim' }, 0)).toBe(true);
  expect(floods.admits('strangers', refusal('one'), 3_600_000)).toBe(true);
});

onBothDatabases(({ opened }) => {
  async function scratchLog() {
    const store = await opened();
    return { store, audit: new AuditLog(store.audit, silentLog) };
  }

  test('a job and its record are stored together or not at all, with all of 50,000 minions', async () => {
    const parts = await scratchLog();
    const minions = Array.from({ length: 50_000 }, (_, n) => `web${n}.example.com`);
    const record = await parts.audit.forJob({ via: 'local', kind: 'job', minions });
    const { jobs, audit: records } = parts.store;
    await expect(jobs.create(job('1'), [], undefined, () => Promise.reject(new Error('full')))).rejects.toThrow('full');
    expect(await jobs.find('1')).toBeUndefined();
    for (const jid of ['1', '1', '2']) await jobs.create(job(jid), [], undefined, record(jid));

    const found = await search(parts, { ...page, minion: 'web49999.*' });
    expect(found.records).toMatchObject([{ jid: '2', minion_count: 50_000 }, { jid: '1' }]);
    expect((await search(parts, { ...page, minion: 'db*' })).records).toEqual([]);
    const lines = await all(exportLines(parts, {}, new AbortController().signal));
    expect(lines.map((line) => JSON.parse(line).minions)).toEqual([minions, minions]);

    expect(await records.removeSome(dayOf(Date.now() - 60_000))).toBe(false);
    const tomorrow = dayOf(Date.now() + 86_400_000);
    for (const expected of [true, true, false]) expect(await records.removeSome(tomorrow)).toBe(expected);
  });

  test('a refusal is found by any of its minions, functions and keywords, and by its id', async () => {
    const parts = await scratchLog();
    const minions = Array.from({ length: 30 }, (_, n) => `web${n}`);
    const calls = [...'abcdef'].map((name) => ({
      fun: `test.${name}`,
      args: [],
      kwargs: new Map([['runas', 'root']]),
    }));
    const attempt = () =>
      jobAttempt({ via: 'minion', address: '10.0.0.1' }, { calls, target: '*' }, 'refused', minions);
    const check = Promise.reject(new AccessError('authorization', 'No.'));
    await expect(parts.audit.witness(check, attempt)).rejects.toThrow('No.');
    const found = async (filter) => (await search(parts, { ...page, ...filter })).records;
    const [{ id }] = await found({});
    const texts = ['WEB29', 'runas', id].map((text) => ({ text }));
    for (const filter of [{ minion: 'web29' }, { function: 'test.f' }, { address: 'minion' }, ...texts])
      expect([filter, await found(filter)]).toMatchObject([filter, [{ id }]]);
    for (const filter of [{ minion: 'web30' }, { text: 'web30' }, { text: 'kwarg' }, { address: 'local' }])
      expect([filter, await found(filter)]).toEqual([filter, []]);
  });

  test('pages miss and repeat nothing, whether they end by their count or by their time', async () => {
    const parts = await scratchLog();
    const addresses = Array.from({ length: 250 }, (_, n) => `10.0.${n % 2}.${n}`);
    for (const address of addresses) parts.audit.note(refusal(address));
    for (const limit of [{ count: 25 }, { seconds: 0.001 }]) {
      const seen = [];
      for (let before: string | null | undefined; before !== null; ) {
        const answer = await search(parts, { ...page, ...limit, address: '10.0.1.*', before });
        seen.push(...answer.records.map(({ address }) => address));
        before = answer.older;
      }
      expect(seen).toEqual(addresses.filter((_, n) => n % 2).reverse());
    }
  });

  test('a search that has no time left still reads a short log', async () => {
    const parts = await scratchLog();
    for (const address of ['one', 'two', 'three']) parts.audit.note(refusal(address));
    const { records, older } = await search(parts, { ...page, seconds: 0 });
    expect([records.length, older]).toEqual([3, null]);
  });

  test('what the store cannot take is written later, once', async () => {
    const { store } = await scratchLog();
    let failures = 1;
    const add = (rows) => (failures-- > 0 ? Promise.reject(new Error('away')) : store.audit.add(rows));
    const audit = new AuditLog({ add }, silentLog);
    audit.note(refusal('one'));
    await audit.flush();
    expect((await search({ store, audit }, page)).records).toMatchObject([{ address: 'one' }]);
  });
});
