import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { openAccounts } from './accounts.ts';

function scratchAccounts() {
  const root = scratchFolder({
    passwd: '# staff\nann:x:61001:61001:Ann:/home/ann:/bin/sh\n\nalias:x:61001:61001:::\n+::::::\n',
    group: 'crew:x:61001:ann,bob\nnone:x:61002:\n',
  });
  return { passwd: join(root, 'passwd'), accounts: openAccounts(join(root, 'passwd'), join(root, 'group')) };
}

test('accounts are found by name, and by number as the first line that has it', () => {
  const { accounts } = scratchAccounts();
  expect(accounts.user(61001)).toEqual({
    name: 'ann',
    uid: 61001,
    gid: 61001,
    gecos: 'Ann',
    home: '/home/ann',
    shell: '/bin/sh',
  });
  expect([accounts.group('crew')?.members, accounts.group(61002)?.members]).toEqual([['ann', 'bob'], []]);
});

test('a user is found as soon as the file has it', () => {
  const { accounts, passwd } = scratchAccounts();
  expect(accounts.user('newcomer')).toBeUndefined();
  appendFileSync(passwd, 'newcomer:x:61003:61001:::\n');
  expect(accounts.user('newcomer')?.uid).toBe(61003);
});

test('what the file lacks comes from the name service', () => {
  expect(scratchAccounts().accounts.user('root')?.uid).toBe(0);
});

test.each(['', '0', '--help', '-s', 'a\0b'])('%j is no user', (name) => {
  expect(scratchAccounts().accounts.user(name)).toBeUndefined();
});
