import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { withSpareSpace } from './spare-space.ts';

test('a sweep that finds the disk full gives up the reserve, and takes it back when it is done', async () => {
  const folder = scratchFolder();
  const isReserved = () => existsSync(join(folder, 'store.reserve'));
  let expired = 0;
  const { removeSome } = withSpareSpace(
    {
      async removeSome() {
        if (expired > 0 && isReserved()) throw new Error('database or disk is full');
        return expired-- > 0;
      },
    },
    folder,
  );
  expect([await removeSome(0), isReserved()]).toEqual([false, true]);
  expired = 1;
  expect([await removeSome(0), isReserved()]).toEqual([true, false]);
  expect([await removeSome(0), isReserved()]).toEqual([false, true]);
});
