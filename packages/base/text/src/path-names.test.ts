import { expect, test } from 'vitest';
import { isWithin } from './path-names.ts';

test.each([
  ['/srv/salt', '/srv/salt', true],
  ['/srv/salt', '/srv/salt/top.sls', true],
  ['/srv/salt/', '/srv/salt', true],
  ['/srv/salt/', '/srv/salt/top.sls', true],
  ['/', '/srv', true],
  ['/srv/salt', '/srv/saltclass', false],
  ['/srv/salt', '/srv', false],
])('%s holds %s: %s', (folder, path, holds) => expect(isWithin(folder, path)).toBe(holds));
