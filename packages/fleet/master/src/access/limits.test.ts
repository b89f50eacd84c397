import type { JobRequest } from '@saltern/client';
import { expect, test } from 'vitest';
import type { MasterParts } from '../parts.ts';
import { assertWithinLimits } from './limits.ts';
import type { User } from './principal.ts';

test('a user with 5,000 jobs under way can start no other, and others still can', async () => {
  const job: JobRequest = { target: '*', targetType: 'glob', calls: [], compound: false, user: 'kim' };
  const parts = { jobs: { drivers: () => Array(5000).fill({ job: { request: job } }) } } as MasterParts;
  const askAs = (user: string) => assertWithinLimits({ login: { user } } as User, job, parts);
  await expect(askAs('kim')).rejects.toThrow("'kim' already has 5000 jobs under way");
  await expect(askAs('lee')).resolves.toBeUndefined();
});
