import { loadMinionConfig, silentLog } from '@saltern/config';
import type { Value } from '@saltern/values';
import { expect, test, vi } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { assembleMinion } from '../assemble.ts';
import type { DaemonLink } from '../remote/daemon-link.ts';
import { JobDispatcher } from './dispatcher.ts';
import { sendable } from './execute.ts';
import { JobQueue } from './queue.ts';

test('an offer that crosses the refusal of an earlier claim is claimed again', async () => {
  const root = scratchFolder();
  const config = await loadMinionConfig({ configDir: root, overrides: { id: 'web1', root_dir: root } });
  const minion = assembleMinion({ config, log: silentLog });
  const claims: ((reply: { granted: boolean }) => void)[] = [];
  const ask = (() => new Promise((resolve) => claims.push(resolve))) as DaemonLink['insist'];
  const dispatcher = new JobDispatcher(minion, { insist: ask, request: ask }, new JobQueue(minion, []));
  const calls = [{ fun: 'cmd.run', args: [], kwargs: new Map() }];
  const offer = { jid: '20260105120000000000', calls, compound: false, user: 'root', target: '*', targetType: 'glob' };
  dispatcher.take(offer);
  dispatcher.take(offer);
  claims[0]?.({ granted: false });
  await vi.waitFor(() => expect(claims).toHaveLength(2));
  claims[1]?.({ granted: false });
  await vi.waitFor(() => expect(dispatcher.heldJobs()).toEqual([]));
  expect(claims).toHaveLength(2);
});

const nested = (depth: number): Value => (depth === 0 ? 1 : [nested(depth - 1)]);

test.each([
  ['a status that is no whole number', { value: 1, retcode: 1.5 }],
  ['an endless outputter', { value: 1, retcode: 0, outputter: 'x'.repeat(2000) }],
  ['an integer of too many digits', { value: 10n ** 10_001n, retcode: 0 }],
  ['a value that is too deep only within its message', { value: nested(511), retcode: 0 }],
])('%s, which the master would call malformed, is replaced by a return that says so', (_name, result) => {
  expect(sendable(result)).toEqual({ value: expect.stringContaining('its result cannot be sent'), retcode: 1 });
});
