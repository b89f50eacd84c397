import { statSync } from 'node:fs';
import { join } from 'node:path';
import { silentLog } from '@saltern/config';
import Database from 'libsql';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { openStore } from './index.ts';

const bytes = (...values) => Buffer.from(values);
const job = (jid, more) => ({
  jid,
  parent: null,
  request: bytes(1),
  plan: bytes(),
  status: 'running',
  reason: null,
  created_ms: 1.7e12,
  finished_ms: null,
  ...more,
});
const target = (minion, position = 0) => ({
  minion,
  position,
  batch_group: '',
  condition: 'waiting',
  hold: null,
  failed: 0,
});

async function opened(folder = scratchFolder()) {
  const store = await openStore(folder, silentLog);
  onTestFinished(() => store.close());
  return store;
}

async function all(rows) {
  const found = [];
  for await (const row of rows) found.push(row);
  return found;
}

test('jobs and returns outlast the process, in a private file, and an id is given once', async () => {
  const folder = scratchFolder();
  const first = await openStore(folder, silentLog);
  const targets = Array.from({ length: 1200 }, (_, index) => target(`it's-m${index}`, index));
  expect(await Promise.all([first.jobs.create(job('1'), targets), first.jobs.create(job('1'), [])])).toEqual([
    true,
    false,
  ]);
  await first.jobs.saveTarget('1', "it's-m7", { condition: 'returned', hold: null, failed: 1, result: bytes(0, 255) });
  await first.close();

  const { jobs } = await opened(folder);
  expect(await jobs.unfinished()).toEqual([job('1')]);
  const rows = await all(jobs.resultsOf('1'));
  expect(rows).toHaveLength(1200);
  expect(rows.filter(({ result }) => result)).toMatchObject([{ minion: "it's-m7", failed: 1, result: bytes(0, 255) }]);
  expect(statSync(join(folder, 'store.db')).mode & 0o777).toBe(0o600);
});

test('a late return changes only a target that was silent', async () => {
  const { jobs } = await opened();
  await jobs.create(job('1'), [{ ...target('a'), condition: 'silent' }, target('b')]);
  expect([await jobs.silentIn('a'), await jobs.silentIn('b')]).toEqual([['1'], []]);
  const amend = (minion) => jobs.amendTarget('1', minion, ['silent'], { condition: 'returned', hold: null, failed: 0 });
  expect([await amend('a'), await amend('a'), await amend('b')]).toEqual([true, false, false]);
});

test('only jobs that ended long enough ago are removed, with their returns', async () => {
  const { jobs } = await opened();
  for (const [jid, finished_ms] of [
    ['1', 10],
    ['2', 30],
    ['3', null],
  ])
    await jobs.create(job(jid, { finished_ms }), [target('a')]);
  expect([await jobs.removeSome(20), await jobs.removeSome(20)]).toEqual([true, false]);
  expect([(await all(jobs.all())).map(({ jid }) => jid), await jobs.targetsOf('1')]).toEqual([['3', '2'], []]);
});

test('a write that fails takes none that must be kept with it', async () => {
  const { jobs } = await opened();
  await jobs.create(job('1'), [target('a')]);
  const kept = jobs.saveTarget('1', 'a', { condition: 'running', hold: 'job', failed: 0 });
  await expect(jobs.create(job('2'), [target('twice'), target('twice')])).rejects.toThrow('cannot write to its store');
  await kept;
  expect([await jobs.find('2'), await jobs.targetsOf('1')]).toMatchObject([undefined, [{ condition: 'running' }]]);
});

test('without an accepted key, nothing of a minion stays', async () => {
  const { minions } = await opened();
  await minions.saveKeys('a', [{ minion: 'a', status: 'accepted', public_key: 'k' }]);
  await minions.saveData({ minion: 'a', grains: bytes(1), pillar: bytes(2), saltenv: null, pillarenv: null });
  await minions.changeMine('a', [], [{ minion: 'a', name: 'ip', value: bytes(3), allow: null }]);
  expect([await minions.data(), await minions.mine('ip')]).toMatchObject([
    [{ pillar: bytes(2) }],
    [{ value: bytes(3) }],
  ]);
  await minions.saveKeys('a', [{ minion: 'a', status: 'rejected', public_key: 'k' }]);
  expect([await minions.data(), await minions.mine('ip')]).toEqual([[], []]);
});

test('a store from a newer release, or a file that is none, is refused by name', async () => {
  const folder = scratchFolder();
  await (await openStore(folder, silentLog)).close();
  const raw = new Database(join(folder, 'store.db'));
  raw.exec('insert into store_format values (99)');
  raw.close();
  await expect(openStore(folder, silentLog)).rejects.toThrow('This store has format 99');
  await expect(openStore(scratchFolder({ 'store.db': 'not a database '.repeat(100) }), silentLog)).rejects.toThrow(
    'Cannot open the store',
  );
});
