import { expect, test } from 'vitest';
import { onBothDatabases } from '../../../../test/support/store.ts';

onBothDatabases(({ opened }) => {
  test("a new token removes those that have expired, and the user's oldest beyond the limit", async () => {
    const { tokens } = await opened();
    const add = (hash: string, username: string, start_ms: number, expire_ms = 100): Promise<void> =>
      tokens.add({ hash, eauth: 'pam', username, user_groups: '', start_ms, expire_ms }, 2);
    await add('expired', 'lee', 1, 3);
    await add('other', 'lee', 2);
    for (const start of [3, 4, 5]) await add(`kim${start}`, 'kim', start);
    await tokens.remove('kim5');
    const found = await Promise.all(['expired', 'other', 'kim3', 'kim4', 'kim5'].map((hash) => tokens.find(hash)));
    expect(found.map((row) => row?.start_ms)).toEqual([undefined, 2, undefined, 4, undefined]);
  });
});
