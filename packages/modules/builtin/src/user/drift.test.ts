import { expect, test } from 'vitest';
import { localCommands } from '../../../../base/host/src/local/commands.ts';
import { hashKeeping, hashPassword } from '../shadow/hashing.ts';
import { presentArgs, type UserFacts, wantedHash } from './drift.ts';
import { planUser } from './present.ts';

const facts: UserFacts = { memberships: [], missingGroups: [], optionalGroups: [] };

test.each<[object, string | undefined, string, string]>([
  [{}, 'new', 'old', 'new'],
  [{ enforce_password: false }, 'new', 'old', 'old'],
  [{ enforce_password: false }, 'new', '!', 'new'],
  [{ password_lock: true }, 'new', '!new', '!new'],
  [{ password_lock: false }, undefined, '!old', 'old'],
  [{ password_lock: false }, undefined, '!', '!'],
  [{ empty_password: true }, 'new', 'old', ''],
])('with %j and the hash %s, the field %s becomes %s', (args, hash, current, wanted) => {
  expect(wantedHash(presentArgs.parse({ name: 'ann', ...args }), { ...facts, hash }, current)).toBe(wanted);
});

test('a hash goes to standard input and onto no command line', () => {
  const { steps } = planUser(presentArgs.parse({ name: 'ann', password: 'HASH' }), { ...facts, hash: 'HASH' });
  expect(steps.flatMap(({ commands }) => commands)).toEqual([
    { argv: ['useradd', '-m', '--', 'ann'] },
    { argv: ['chpasswd', '-e'], stdin: 'ann:HASH\n' },
  ]);
});

test('a hash that fits the password is kept, and any other replaced', async () => {
  const hash = await hashPassword('pw', 'sha256', 'pepper');
  expect(hash).toBe('$5$pepper$29vkT4XKUn2gBRVICH5RiA.89J3AnmE8wkNW1MFLXOB');
  expect(await hashKeeping(localCommands, 'pw', `!${hash}`)).toBe(hash);
  expect(await hashKeeping(localCommands, 'other', hash)).toMatch(/^\$6\$[./\w]{16}\$/);
});

test.each([
  [['ann'], ['useradd', '-g', 'ann', '-m', '--', 'ann']],
  [
    ['ann', 'adm'],
    ['useradd', '-g', 'ann', '-G', 'adm,ann', '-m', '--', 'ann'],
  ],
])('a new user with the groups %j is added by %j', (groups, argv) => {
  const primary = { name: 'ann', gid: 7 };
  const { steps } = planUser(presentArgs.parse({ name: 'ann', groups }), { ...facts, primary, primaryName: 'ann' });
  expect(steps[0]?.commands).toEqual([{ argv }]);
});

test.each(['perl', 'python3'])('a yescrypt hash of the password is kept, by asking %s', async (program) => {
  const commands = { ...localCommands, which: (name) => (name === program ? name : undefined) };
  const hash = '$y$j9T$abcdefghijklmnop$l0oGXVWqyArmK4WRyYq2hVgQx8VchLOYFi65sZ0PSxD';
  expect(await hashKeeping(commands, 'pw\né', hash)).toBe(hash);
  expect(await hashKeeping(commands, 'pw', hash)).toMatch(/^\$6\$/);
});
