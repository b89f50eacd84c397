import { expect, test } from 'vitest';
import { becomesHealthy } from './health-check.ts';

test.each([
  ['a failure past the timeout is final', { passed: false }, false],
  ['a check that the master could not make does not count', { passed: false, isVoid: true }, true],
])('%s', async (_rule, first, isHealthy) => {
  const answers = [first, { passed: true }];
  const { signal } = new AbortController();
  const { passed } = await becomesHealthy({ timeoutMs: 0, soakMs: 0 }, async () => answers.shift(), signal);
  expect(passed).toBe(isHealthy);
});
