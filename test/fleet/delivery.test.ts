import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { mapping } from '@saltern/values';
import { expect, test } from 'vitest';
import { command, eventually, scratchFleet } from '../support/fleet.ts';
import { writeFiles } from '../support/scratch.ts';
import { slowLink } from '../support/slow-link.ts';
import { standInMaster } from '../support/stand-in-master.ts';

const offerOf = (jid, fun, ...args) => ({
  jid,
  calls: [{ fun, args, kwargs: new Map() }],
  compound: false,
  user: 'root',
  target: 'web',
  targetType: 'glob',
});

test('a return that its master calls malformed becomes a failed one, and costs no other return', async () => {
  const [bad, good] = ['20260105120000000001', '20260105120000000002'];
  const offers = [offerOf(good, 'cmd.run', 'echo sound'), offerOf(bad, 'cmd.run', 'echo unreadable')];
  const stored = {};
  let hasRefused = false;
  const take = (name, result, session) => {
    if (result.value === 'unreadable') {
      hasRefused = true;
      session.end({ reason: 'malformed', message: 'The master refused a message: it is odd' });
    } else if (!hasRefused) return new Promise(() => {});
    else stored[name] = result;
    return {};
  };
  const master = await standInMaster({
    ready(_request, session) {
      for (const offer of offers.splice(0)) session.offer(offer);
      return { isNew: false };
    },
    return: ({ jid, result }, session) => take(jid, result, session),
    ownReturn: ({ job, result }, session) => take(job.schedule, result, session),
  });
  const schedule = { own: { function: 'cmd.run', args: ['echo unreadable'], days: 1, run_on_start: true } };
  const { seen } = command('salt-minion', ['-c', master.configure({ schedule, acceptance_wait_time: 0.1 })]);
  await eventually(() => Object.keys(stored).length === 3);
  const failed = { retcode: 1, value: expect.stringMatching(/ended with status 0, .* cannot be sent: .* it is odd/) };
  expect(stored).toEqual({ [good]: { value: 'sound', retcode: 0 }, [bad]: failed, own: failed });
  await expect.poll(() => seen.stderr).toMatch(new RegExp(`Job ${bad}: .* it is odd`));
});

test('a pillar and a return that take longer than a heartbeat arrive over a slow link', async () => {
  const text = 'abcdefghi '.repeat(600_000).trim();
  const fleet = await scratchFleet({
    files: { 'pillar/top.sls': "base: {'*': [big]}", 'pillar/big.sls': `big: ${text}` },
  });
  // Silence for a second ends a session, and each way takes a second and a half.
  const bus_port = await slowLink(fleet.port, 4_000_000);
  fleet.startMinion('web', { bus_port, master_alive_interval: 0.5 });
  await fleet.untilUp('web');
  const { web } = await fleet.ask('web', 'config.get', 'big');
  expect(web === text, web.slice(0, 200)).toBe(true);
});

const IMPATIENT = { request_channel_timeout: 0.2, auth_timeout: 30 };
const callOn = (master, settings) => command('salt-call', ['-c', master.configure(settings), 'pillar.items']);

test('a request that the master never answers fails its job', async () => {
  const master = await standInMaster({ pillar: () => new Promise(() => {}) });
  expect(await callOn(master, IMPATIENT).ended).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("did not answer the request 'pillar' in 2 seconds"),
  });
});

test('a master that is slow to answer, but alive, is waited for', async () => {
  const pillar = mapping({ worth: 'the wait' });
  const master = await standInMaster({ pillar: () => sleep(1000, { pillar, isKept: false }) });
  const { stdout } = await callOn(master, { ...IMPATIENT, request_channel_timeout: 0.5 }).ended;
  expect(stdout).toContain('the wait');
});

test('a master that hangs while its heartbeat goes on is left', async () => {
  let sessions = 0;
  const master = await standInMaster({
    ready() {
      // ZeroMQ's own threads go on answering while this one stands still.
      if (++sessions === 1) while (!hasLeft()) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
      return { isNew: false };
    },
  });
  const folder = master.configure({ ...IMPATIENT, log_file: 'ROOT/log' });
  writeFiles(folder, { log: '' });
  const giveUpAt = Date.now() + 60_000;
  const log = () => readFileSync(`${folder}/log`, 'utf8');
  const hasLeft = () => log().includes('has answered nothing') || Date.now() > giveUpAt;
  command('salt-minion', ['-c', folder]);
  await eventually(() => sessions > 1);
  expect(log()).toContain('has answered nothing for 0.2 seconds');
});
