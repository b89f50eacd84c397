import { isAlive, markOf } from '@saltern/disk';
import { identityFrom } from '@saltern/keys';
import { mapping, toPlain } from '@saltern/values';
import { expect, test } from 'vitest';
import { sessionAs } from '../support/bus.ts';
import { eventually, scratchFleet } from '../support/fleet.ts';

const TOP = "base: {'db*': [db]}";

test('a minion that has never had a good pillar is left out of a pillar target, and named', async () => {
  const fleet = await scratchFleet({ files: { 'pillar/top.sls': TOP }, minions: ['db1', 'web1'] });
  const { stdout, stderr, status } = await fleet.salt('--out=json', '-C', 'not I@role:db', 'test.ping');
  expect([JSON.parse(stdout), status]).toEqual([{ web1: true }, 1]);
  expect(stderr).toMatch(/^Left out.*\['db1'\]/);
  expect((await fleet.salt('-I', 'role:db', 'test.ping')).stderr).toMatch(/^Left out.*\['db1'\]/);
  expect(await fleet.ask('db1', 'match.pillar', 'role:db')).toEqual({
    db1: expect.stringContaining('failed to compile'),
  });
  expect(await fleet.ask('db1', 'saltutil.refresh_pillar')).toEqual({ db1: expect.stringContaining("SLS 'db'") });
});

test('the last good pillar outlasts a failed compile for new grains and a restart, but not another environment', async () => {
  const fleet = await scratchFleet({ files: { 'pillar/top.sls': TOP, 'pillar/db.sls': 'role: db' } });
  const identity = identityFrom();
  const signIn = async (grains, pillarenv) => {
    const session = await sessionAs(fleet, 'db1', { identity, role: 'daemon' });
    await session.request('grains', { grains: mapping(grains), recompile: true, pillarenv });
    const { pillar } = await session.request('pillar', { mode: 'kept', pillarenv });
    session.close();
    return toPlain(pillar);
  };
  await signIn({ boot: 1 });
  fleet.write({ 'pillar/db.sls': 'oops: [' });
  expect(await signIn({ boot: 2 })).toEqual({ role: 'db' });
  await fleet.daemons.master.stop('SIGTERM');
  await fleet.startMaster();
  expect(await signIn({ boot: 2 })).toEqual({ role: 'db' });
  expect(await signIn({ boot: 2 }, 'prdo')).toEqual({ _errors: [expect.stringContaining("'prdo'")] });
});

test('a master does not decrypt what a minion sends as pillar=', async () => {
  const fleet = await scratchFleet({ master: { decrypt_pillar: ['secrets'] } });
  const override = mapping({ secrets: { stolen: '-----BEGIN PGP MESSAGE-----' } });
  const { pillar } = await (await sessionAs(fleet, 'web1')).request('pillar', { mode: 'once', override });
  expect(pillar.get('_errors')).toEqual([expect.stringContaining('does not decrypt what pillar= gives')]);
});

test('a render that is given up takes its processes along, in any group', async () => {
  const files = {
    hang: "timeout 600 sh -c 'echo $$ >ROOT/pid; exec sleep 600'",
    'master/master.d/a.conf': 'ext_pillar: [{cmd_json: sh ROOT/hang}]',
  };
  const fleet = await scratchFleet({ files });
  (await sessionAs(fleet, 'web1')).request('pillar', { mode: 'once' }).catch(() => {});
  const sleeper = markOf(Number(await eventually(() => fleet.read('pid'))));
  expect(isAlive(sleeper)).toBe(true);
  await fleet.daemons.master.stop('SIGTERM');
  await eventually(() => !isAlive(sleeper));
});
