import { mapping, toPlain } from '@saltern/values';
import { expect, test } from 'vitest';
import { withoutCredentials } from './master-options.ts';

test("a minion's copy of the master's settings has no secret", () => {
  const harmless = { token_expire: 60, state_top: 'top.sls' };
  const settings = mapping({
    ...harmless,
    sharedsecret: 'a',
    store: 'postgres://salt:b@db/salt',
    gitfs_password: 'c',
    'mysql.pass': 'd',
    cloud: { apiKey: 'e', secret_key: 'f' },
    gitfs_remotes: [{ 'https://ann:g@host/a.git': [{ passphrase: 'h' }] }],
  });
  expect(toPlain(withoutCredentials(settings))).toEqual({
    ...harmless,
    cloud: {},
    gitfs_remotes: [{ 'https://host/a.git': [{}] }],
  });
});
