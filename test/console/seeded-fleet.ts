import { pack } from '@saltern/codecs';
import { loadMasterConfig, silentLog } from '@saltern/config';
import { jidAt } from '@saltern/jobs';
import { mapping } from '@saltern/values';
import { columnsOf, rowOfJob } from '../../packages/fleet/master/src/jobs/records.ts';
import { openStore } from '../../packages/fleet/store/src/index.ts';

const SYSTEMS = ['Debian-12', 'Ubuntu-24.04', 'Rocky Linux-9'];
const FAILING_EVERY = 97;

export const idAt = (place) => `node${String(place).padStart(4, '0')}.example.com`;

function runOf(states, hasFailed) {
  const stateAt = (number) => [
    `file_|-state${number}_|-/etc/file${number}_|-managed`,
    mapping({ __run_num__: number, result: !(hasFailed && number === states - 1), changes: {}, comment: 'As it was' }),
  ];
  return new Map(Array.from({ length: states }, (_, number) => stateAt(number)));
}

/**
 * Gives a fleet's master many accepted minions that never connect, and a finished rollout over them in which every
 * 97th failed. Returns that job's id.
 */
export async function seedFleet(fleet, count, states = 3) {
  await fleet.daemons.master.stop('SIGTERM');
  const store = await openStore(loadMasterConfig({ configDir: fleet.masterDir }).settings, silentLog);
  const ids = Array.from({ length: count }, (_, place) => idAt(place));
  await Promise.all(
    ids.flatMap((minion, place) => {
      const grains = { id: minion, osfinger: SYSTEMS[place % 3], ipv4: [`10.0.${place >> 8}.${place & 255}`] };
      return [
        store.minions.saveKeys(minion, [{ minion, status: 'accepted', public_key: `key of ${minion}` }]),
        store.minions.saveData({ minion, grains: pack(grains), pillar: pack({}), saltenv: null, pillarenv: null }),
      ];
    }),
  );

  const createdMs = Date.now() - 60_000;
  const calls = [{ fun: 'state.apply', args: [], kwargs: new Map() }];
  const request = { target: 'node*', targetType: 'glob', calls, compound: false, user: 'ops', batch: '100' };
  const plan = { batched: true, sizes: [100], failhard: false, restMs: 0, timeoutMs: 5000, queueOfflineMs: 0 };
  const job = rowOfJob({ jid: jidAt(createdMs), request, plan, createdMs });
  const [good, bad] = [false, true].map((failed) =>
    columnsOf({ condition: 'returned', failed }, { value: runOf(states, failed), retcode: failed ? 2 : 0 }),
  );
  await store.jobs.create(
    { ...job, status: 'complete', finished_ms: Date.now() },
    ids.map((minion, position) => ({
      minion,
      position,
      batch_group: '',
      ...((position + 1) % FAILING_EVERY === 0 ? bad : good),
    })),
  );
  await store.close();
  await fleet.startMaster();
  return job.jid;
}
