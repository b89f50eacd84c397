import { expect, test } from 'vitest';
import { localCommands } from '../../../../base/host/src/local/commands.ts';
import { hashKeeping, hashPassword } from './hashing.ts';

test('a hash that fits the password is kept, and any other replaced', async () => {
  const hash = await hashPassword('pw', 'sha256', 'pepper');
  expect(hash).toBe('$5$pepper$29vkT4XKUn2gBRVICH5RiA.89J3AnmE8wkNW1MFLXOB');
  expect(await hashKeeping(localCommands, 'pw', `!${hash}`)).toBe(hash);
  expect(await hashKeeping(localCommands, 'other', hash)).toMatch(/^\$6\$[./\w]{16}\$/);
});

for (const program of ['perl', 'python3'])
  test(`a yescrypt hash of the password is kept, by asking ${program}`, { tags: program }, async () => {
    const commands = { ...localCommands, which: (name) => (name === program ? name : undefined) };
    const hash = '$y$j9T$abcdefghijklmnop$l0oGXVWqyArmK4WRyYq2hVgQx8VchLOYFi65sZ0PSxD';
    expect(await hashKeeping(commands, 'pw\né', hash)).toBe(hash);
    expect(await hashKeeping(commands, 'pw', hash)).toMatch(/^\$6\$/);
  });
