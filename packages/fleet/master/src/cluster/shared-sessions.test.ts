import { EventEmitter } from 'node:events';
import { expect, test } from 'vitest';
import { SharedSessions } from './shared-sessions.ts';

test.each([
  ['a master that has just stalled is awaited by the others too', true, ['awaited web1', 'left web1']],
  ['a master that is well is not', false, ['left web1']],
])('a minion that leaves %s', async (_rule, hasStalled, heard) => {
  const [wire, told] = [new EventEmitter(), []];
  const membership = Object.assign(new EventEmitter(), { isSteady: () => true });
  const records = { draw: async () => 1 };
  const sender = new SharedSessions(records, membership, {
    on() {},
    post: (kind, message) => wire.emit(kind, message, 'one'),
  });
  sender.start({ presence: { isAwaited: () => hasStalled } });
  new SharedSessions(records, membership, wire).start({
    presence: { notice() {}, daemon() {}, expectBack: (minions) => told.push(`awaited ${minions}`) },
    jobs: { minionCame() {}, minionLeft: (minion) => told.push(`left ${minion}`) },
  });

  const session = { id: 'web1' };
  await sender.register(session);
  sender.take(session, new Set());
  sender.leave(session);
  expect(told).toEqual(heard);
});
