import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { pack } from '@saltern/codecs';
import { silentLog } from '@saltern/config';
import { loadMasterKey } from '@saltern/keys';
import { expect, onTestFinished, test, vi } from 'vitest';
import { identityOf, Session } from '../../../../scripts/benchmarks/swarm-session.mjs';
import { freePorts } from '../../../../scripts/free-ports.mjs';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { CurveSocket } from './curve-socket.ts';
import { countUnstored, isParked } from './intake.ts';
import { packedReply } from './packed-replies.ts';
import { Pieces } from './pieces.ts';
import { listenOnBus } from './server.ts';

const JID = '20260115093000123456';

/** A signed-in minion on a plain socket, with the master's end of that. */
async function connected(requests = {}) {
  const [host, port, key] = ['127.0.0.1', await freePorts(), loadMasterKey(join(scratchFolder(), 'pki'))];
  const onEnded = vi.fn();
  const listener = { onProved: (session) => session.welcome(), onEnded, requests };
  const keys = { served: [key] };
  const server = await listenOnBus({ address: host, port, ipv6: false, keys, log: silentLog, listener });
  onTestFinished(() => server.close());
  const sending = vi.spyOn(CurveSocket.prototype, 'send');
  onTestFinished(() => void vi.restoreAllMocks());
  const master = { host, port, key: key.public };
  const minion = new Session({ master, id: 'web', identity: identityOf('web'), role: 'daemon' });
  await minion.signedIn;
  const [link] = sending.mock.contexts;
  sending.mockRestore();
  return { minion, link, socket: link.socket, onEnded };
}

function stallStore() {
  const store = new EventEmitter();
  countUnstored(2 ** 30, once(store, 'done'));
  onTestFinished(() => void store.emit('done'));
  return () => store.emit('done');
}

test('a minion that reads nothing is dropped before many small messages wait for it, and one that catches up is not', async () => {
  const { link, socket } = await connected();
  const sendWhileFull = (count) => {
    socket.cork();
    for (let sent = 0; sent < count; sent++) link.send(pack(['pong']));
  };
  for (let round = 0; round < 2; round++) {
    sendWhileFull(9000);
    socket.uncork();
    await once(socket, 'drain');
  }
  expect(socket.destroyed).toBe(false);
  sendWhileFull(17_000);
  expect(socket.destroyed).toBe(true);
});

test('a minion that asks for large answers and acknowledges no piece is dropped before they fill the memory', async () => {
  const answer = packedReply({ names: pack(Buffer.alloc(30 * 2 ** 20)) });
  const { minion, onEnded } = await connected({ environments: () => answer });
  vi.spyOn(Pieces.prototype, 'gather').mockImplementation(() => {});
  for (let asked = 0; asked < 12; asked++) minion.request('environments', {}).catch(() => {});
  await vi.waitUntil(() => onEnded.mock.calls.length > 0, 20_000);
  expect(onEnded.mock.calls[0][0].id).toBe('web');
});

test('a large return that trickles in waits for the store like any other', async () => {
  const stored = vi.fn(() => ({}));
  const { minion, socket } = await connected({ return: stored });
  const resume = stallStore();
  const writing = vi.spyOn(minion.socket, 'write').mockImplementation(() => true);
  const answered = minion.request('return', { jid: JID, result: { value: 'x'.repeat(40_000), retcode: 0 } });
  const [[bytes]] = writing.mock.calls;
  writing.mockRestore();
  const before = socket.bytesRead;
  for (let at = 0; at < bytes.length; at += 8000) {
    minion.socket.write(bytes.subarray(at, at + 8000));
    await vi.waitUntil(() => isParked(socket) || socket.bytesRead > before + at, { timeout: 20_000, interval: 1 });
  }
  expect([isParked(socket), stored.mock.calls.length]).toEqual([true, 0]);
  resume();
  await answered;
  expect(stored.mock.calls[0][0].result.value).toHaveLength(40_000);
});

test('a minion whose return has to wait hears from the master meanwhile, and so does not give it up', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const { minion, socket } = await connected({ return: () => ({}) });
  stallStore();
  minion.request('return', { jid: JID, result: { value: 'x'.repeat(200_000), retcode: 0 } }).catch(() => {});
  await once(socket, 'pause');
  const heard = new Promise((resolve) => vi.spyOn(Pieces.prototype, 'take').mockImplementation(resolve));
  vi.advanceTimersByTime(5000);
  expect(await heard).toEqual(['pong']);
});
