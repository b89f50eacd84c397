import { chmodSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFleet } from '../support/fleet.ts';

test('salt-cp keeps private what was, at either end', async () => {
  const files = { 'from/key': 'a', 'from/open': 'b', 'from/closed/note': 'c', 'to/open': 'old' };
  const fleet = await scratchFleet({ files, minions: ['web1'] });
  const at = (path) => join(fleet.root, path);
  for (const path of ['from/key', 'to/open']) chmodSync(at(path), 0o600);
  chmodSync(at('from/closed'), 0o700);
  await fleet.run('salt-cp', 'web1', at('from/key'), at('from/open'), at('to'));
  await fleet.run('salt-cp', '-C', 'web1', at('from/closed'), at('to'));
  const modes = ['key', 'open', 'closed'].map((name) => statSync(at(`to/${name}`)).mode & 0o777);
  expect([modes, fleet.read('to/open'), fleet.read('to/closed/note')]).toEqual([[0o600, 0o600, 0o700], 'b', 'c']);
});
