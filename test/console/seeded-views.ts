import { pack } from '@saltern/codecs';
import { loadMasterConfig, silentLog } from '@saltern/config';
import { jidAt } from '@saltern/jobs';
import { mapping } from '@saltern/values';
import { partsOf } from '../../packages/fleet/master/src/inventory/lists.ts';
import { countedDays, openStore } from '../../packages/fleet/store/src/index.ts';
import { idAt } from './seeded-fleet.ts';

const PACKAGES = 1000;

const listWith = (patch) =>
  Array.from(
    { length: PACKAGES - 1 },
    (_, n) => `lib${(n * 7919).toString(36)}-dev ${n % 9}.${n % 31}.${n}-1+deb12u${n % 5}`,
  )
    .concat(`openssl 3.0.${patch}-1`)
    .join('\n');

const driftOf = (place) => {
  const state = (id) =>
    mapping({
      id,
      sls: 'site',
      function: 'file.managed',
      changes: { diff: '+x\n'.repeat(100) },
      since: new Date().toISOString(),
    });
  return pack(new Map(['motd', 'sshd', `app${place % 50}`].map((id) => [id, state(id)])));
};

/** Gives each minion of `seedFleet` the worst case: drift, a list of packages of its own, and runs on each day. */
export async function seedViews(fleet, count) {
  await fleet.daemons.master.stop('SIGTERM');
  const store = await openStore(loadMasterConfig({ configDir: fleet.masterDir }).settings, silentLog);
  const ids = Array.from({ length: count }, (_, place) => idAt(place));
  const lists = await Promise.all([11, 15].map((patch) => partsOf(listWith(patch))));
  await Promise.all(
    ids.flatMap((minion, place) => {
      const report = { minion, stamp: 'a', manager: 'dpkg', digest: minion, reported_ms: Date.now() };
      return [
        store.packages.save(report, `key of ${minion}`, lists[place % 2]),
        store.drift.change(minion, `key of ${minion}`, () => driftOf(place)),
        store.activity.noteSeen(minion),
      ];
    }),
  );
  // Their jobs have expired, and the counts are left.
  for (const [number, day] of countedDays().entries()) {
    const job = { jid: jidAt(number), parent: null, request: pack({}), plan: pack({}), reason: null, created_ms: 0 };
    const target = { batch_group: '', condition: 'returned', hold: null, failed: 0, previewed: 0 };
    const run = (place) => ({ day, changed: Number(place % (number + 2) === 0), failed: Number(place % 97 === 0) });
    const targets = ids.map((minion, position) => ({ ...target, minion, position, run: run(position) }));
    await store.jobs.create({ ...job, status: 'complete', finished_ms: 0 }, targets);
  }
  while (await store.jobs.removeSome(1));
  await store.close();
  await fleet.startMaster();
}
