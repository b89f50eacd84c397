import { masterSchema } from '@saltern/config';
import { expect, onTestFinished, test, vi } from 'vitest';
import { eventually } from '../../../../../test/support/fleet.ts';
import { scratchPostgres } from '../../../../../test/support/postgres.ts';
import { storePlace, target } from '../../../../../test/support/store.ts';
import { rowOfJob } from '../jobs/records.ts';
import { planOf } from '../rollout/plan.ts';
import { JobPins } from './job-pins.ts';

test('a claimed job keeps its pin through an outage, and loses it once the store says so', {
  tags: 'postgres',
}, async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const stopping = new AbortController();
  onTestFinished(() => {
    stopping.abort();
    vi.useRealTimers();
  });
  const postgres = await scratchPostgres();
  const store = await storePlace(postgres.url).open();
  const calls = [{ fun: 'state.apply', args: [], kwargs: new Map() }];
  const request = { target: '*', targetType: 'glob', calls, compound: false, user: 'root', revision: 'r1' };
  const plan = planOf(request, masterSchema.parse({}), { all: 1, reachable: 1, atOnce: 1 });
  await store.jobs.create(rowOfJob({ jid: '1', request, plan, createdMs: 0 }), [target('web')]);
  const pins = new JobPins(store, stopping.signal);
  await pins.noteClaim('web', '1');
  const later = () => {
    vi.advanceTimersByTime(3_600_000);
    return Promise.all([pins.pinOf('web', '1').then(({ revision }) => revision), pins.likeliestJobOf('web')]);
  };

  await postgres.kill();
  expect([await later(), await later()]).toEqual(Array(2).fill(['r1', '1']));
  await postgres.start();
  await eventually(async () => (await later()).every((answer) => answer === undefined));
});
