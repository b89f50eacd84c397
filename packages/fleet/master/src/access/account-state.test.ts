import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { digestOf, readDigest } from './account-state.ts';

test('a master that is alone notices a new password after its host was renamed, as a container is', () => {
  const [old, changed] = ['old', 'new'].map((credential) => ({ groups: [], credential }));
  const digest = digestOf('token', old, true).replace(` ${hostname()} `, ' former-name ');
  const [alone, inCluster] = [readDigest(digest, true), readDigest(digest, false)];
  expect([alone.fits('token', old), alone.fits('token', changed), alone.isOfOwnAccount]).toEqual([true, false, true]);
  expect([inCluster.fits('token', changed), inCluster.isOfOwnAccount]).toEqual([true, false]);
});
