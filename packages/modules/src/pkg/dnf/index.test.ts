import { expect, test } from 'vitest';
import { parseLocks } from './index.ts';

test.each([
  ['dnf 4', 'acme-web-2:1.0-1.*\n!acme-db-0:2.0-1.*\n'],
  ['dnf 5', '# Added today\nPackage name: acme-web\nevr = 2:1.0-1\n\nPackage name: acme-db\nevr != 2.0-1\n'],
])('in the locks of %s, a version that is barred is no hold', (_tool, listing) => {
  expect([...parseLocks(listing)]).toEqual(['acme-web']);
});
