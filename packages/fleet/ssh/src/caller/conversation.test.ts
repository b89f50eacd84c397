import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { FrameReader, framed } from '@saltern/channel';
import { pack, unpack } from '@saltern/codecs';
import { silentLog } from '@saltern/config';
import type { Loose } from '@saltern/values';
import { expect, test, vi } from 'vitest';
import type { Order } from '../order.ts';
import { converse, type Handlers } from './conversation.ts';

const frame = (...message: Loose[]) => framed(pack(message));

function hostThatSends(bytes: Buffer[], requests: Handlers = {}) {
  const pipes = { stdin: new PassThrough(), stdout: new PassThrough() };
  pipes.stdout.write(Buffer.concat(bytes));
  return { ...pipes, ended: converse(pipes, {} as Order, { requests, onKey() {}, log: silentLog }) };
}

test.each([
  ['text', Buffer.from('Broadcast message from root')],
  ['no list', framed(pack(7))],
  ['an unknown request', frame('request', 1, 'constructor', {})],
  ['a request that does not fit', frame('request', 1, 'read', { saltenv: 'base', path: 'a', offset: -1 })],
  ['a return without a status', frame('return', { value: 1 })],
])('%s ends the job', async (_what, bytes) => {
  await expect(hostThatSends([bytes]).ended).rejects.toThrow('The host sent a malformed message');
});

test('what needs a master is refused, and the job goes on', async () => {
  const { stdin, stdout, ended } = hostThatSends([frame('request', 5, 'revokeKey', {})]);
  await nextTurn();
  const [, answer] = [...new FrameReader().take(stdin.read())].map((one) => unpack(one));
  expect(answer).toEqual(['fault', 5, expect.stringContaining('needs a master')]);
  stdout.write(frame('return', { value: true, retcode: 0 }));
  expect(await ended).toEqual({ value: true, retcode: 0 });
});

test('a host that reads no answers is given no more', async () => {
  const read = vi.fn(() => ({ chunk: Buffer.alloc(2 ** 19) }));
  const requests = Array.from({ length: 500 }, (_, at) =>
    frame('request', at, 'read', { saltenv: 'base', path: 'a', offset: 0 }),
  );
  hostThatSends(requests, { read });
  for (let turns = 0; turns < 20; turns++) await nextTurn();
  expect(read).toHaveBeenCalledTimes(8);
});
