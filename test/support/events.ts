import { join } from 'node:path';
import { MasterSocket } from '@saltern/client';
import { toPlain } from '@saltern/values';
import { eventually } from './fleet.ts';

export const socketOf = (fleet) => new MasterSocket(join(fleet.masterDir, 'var/run/salt/master'));

/** Collects a scratch fleet's events from now until its master ends. */
export async function listenTo(fleet) {
  const stream = socketOf(fleet).stream('events', { greet: true });
  await stream.next();
  const all = [];
  void (async () => {
    for await (const { tag, data } of stream) all.push({ tag, data: toPlain(data) });
  })().catch(() => {});
  const tagged = (pattern) => all.filter(({ tag }) => pattern.test(tag)).map(({ data }) => data);
  const until = (pattern, count = 1) => eventually(() => tagged(pattern)[count - 1], `${count} of ${pattern}`);
  return { all, tagged, until };
}
