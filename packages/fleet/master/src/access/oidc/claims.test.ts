import { expect, test } from 'vitest';
import { AccessList } from '../access-list.ts';
import { personIn } from './claims.ts';

const personOf = (sources: Record<string, unknown>[], usernameClaim = 'sub', groupsClaim = 'groups') =>
  personIn(sources, { usernameClaim, groupsClaim });

test('groups come from a claim, by its whole name or by a path, in the ID token or else in the user info', () => {
  const claims = { sub: 'k', 'https://shop.test/groups': 'a', realm: { roles: ['b', 7] } };
  expect(personOf([claims], 'sub', 'https://shop.test/groups').groups).toEqual(['a']);
  expect(personOf([claims], 'sub', 'realm.roles').groups).toEqual(['b']);
  expect(personOf([claims, { groups: ['c'] }]).groups).toEqual(['c']);
  expect(personOf([claims])).toEqual({ name: 'k', groups: [] });
});

test.each([
  [[{ email: 'kim@shop.test' }, { email: 'other@shop.test', email_verified: true }], 'email', 'has not verified'],
  [[{ email: 'kim@shop.test', email_verified: 'false' }], 'email', 'has not verified'],
  [[{ sub: 'k' }], 'email', 'gave no name'],
  [[{ sub: 'k\nroot' }], 'sub', 'gave no name'],
  [[{ sub: 'k', _claim_names: { groups: 'src1' } }], 'sub', 'left out the groups'],
])('%j is nobody by %s', (sources, claim, message) => {
  expect(() => personOf(sources, claim)).toThrow(message);
});

test.each([
  ['oidc', 'auth0|17', 'auth0|17', '17'],
  ['oidc', '*@mail.shop.test', 'kim@mail.shop.test', 'kim@mail-shop.test'],
  ['ldap', 'J.Smith', 'j.smith', 'jasmith'],
  ['ldap', 'ops-.*', 'Ops-Kim', 'devops-kim'],
])('under %s the key %s fits %s and not %s', (eauth, key, own, other) => {
  const list = new AccessList(new Map([[key, ['.*']]]), { name: '', eauth, starAdds: false, warn() {} });
  expect([own, other].map((name) => list.grantOf(name, []).perms)).toEqual([['.*'], []]);
});
