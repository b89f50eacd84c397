import { loadMasterConfig, loggerOf } from '@saltern/config';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchDirectory } from '../../../../../../test/support/directory.ts';
import { scratchFolder } from '../../../../../../test/support/scratch.ts';
import { Passwords } from '../passwords.ts';
import { bindNameFor, firstValueOf } from './names.ts';
import { USERNAME } from './options.ts';

/** Gives how to log in, which tells the name and the groups, or `refused`, or what the log says of a fault. */
function loginsUnder(given: object): (username: string, password?: string) => Promise<string> {
  const master = JSON.stringify({ external_auth: { ldap: {} }, ...given });
  const logged: string[] = [];
  const passwords = new Passwords(
    loadMasterConfig({ configDir: scratchFolder({ master }) }).settings,
    loggerOf((_level, line) => logged.push(line)),
  );
  return (username, password = 'pw') =>
    passwords
      .check({ address: '::1', eauth: 'ldap', username }, password, () => undefined)
      .then(
        (account) => (account ? `${account.name}: ${account.groups.join(' | ')}` : 'refused'),
        (error) => `${error.constructor.name}: ${logged.join('\n')}`,
      );
}

const AS_USER = { binddn: 'uid={{username}},ou=people,o=shop', bindpw: null, filter: null };
const AD = { activedirectory: true, filter: null, accountattributename: 'sAMAccountName', groupclass: 'group' };
const IPA = { freeipa: true, group_basedn: 'ou=groups,o=shop', group_filter: '(memberUid={{ username }})' };
const ALIASES = { filter: '(|(uid={{ username }})(mail={{ username }}))' };
const ANN = 'ann: admins | staff';
const ODD = 'o, (*) $&\\';

test(
  'each way to find a user gives their one name and their groups, for the right password alone',
  { tags: ['slapd', 'openssl'] },
  async () => {
    const { settings, port, tlsPort, caFile } = await scratchDirectory();
    const rows: [more: object, typed: string, outcome: string | RegExp][] = [
      [{}, ' ANN ', ANN],
      [{}, 'ａｎｎ', ANN],
      [{}, ODD, `${ODD}: `],
      [{}, 'an*', 'refused'],
      [{}, 'ann)(uid=*', 'refused'],
      [{}, 'locked', 'refused'],
      [{}, 'busy', /^busy: (g\d+( \| |$)){600}$/],
      [{ scope: 1 }, 'ann', 'refused'],
      [{ groupou: 'nosuch' }, 'ann', 'ann: '],
      [{ groupou: null, groupclass: 'group', accountattributename: 'member' }, 'ann', 'ann: Domain Admins'],
      [{ groupclass: 'groupOfNames', accountattributename: 'member' }, 'ZOË', 'zoë: Büro'],
      [{ filter: '(&(uid={{ username }})(l=K\\c3\\b6ln))' }, 'zoë', 'zoë: '],
      [{ filter: '(&(uid={{ username }})(!(l=K\\C3\\B6ln)))' }, 'zoë', 'refused'],
      [{ filter: '(&(uid={{ username }})(description=a \\(b\\)\\*))' }, 'zoë', 'zoë: '],
      [{ filter: '(&\n  ( uid={{ username }} )\n  (! (sn=y))\n)\n' }, 'ann', ANN],
      [{ filter: 'uid:caseExactMatch:={{ username }}' }, 'ann', ANN],
      [{ filter: 'uid:caseExactMatch:={{ username }}' }, 'Ann', 'refused'],
      [{ ...IPA, group_filter: '(& (memberUid={{ username }}) (cn=staff) )' }, 'ann', 'ann: staff'],
      [{ groupou: 'abroad' }, 'ann', /^UnavailableError.*0xa/s],
      [{ anonymous: true, binddn: null, bindpw: null }, 'ann', ANN],
      [ALIASES, 'Ann@shop.test', ANN],
      [ALIASES, 'shared@shop.test', 'refused'],
      [{ filter: 'mail={{ username }}@shop.test' }, 'ANN', ANN],
      [AS_USER, 'ANN', ANN],
      [AS_USER, ODD, `${ODD}: `],
      [{ ...AS_USER, binddn: 'uid={{ username }},o=shop' }, 'ann,ou=people', 'refused'],
      [{ ...AS_USER, filter: '(&(uid={{ username }})(mail=ann*))' }, 'bob', 'refused'],
      [{ groupclass: 'groupOfNames', accountattributename: 'member' }, 'ann', 'ann: named'],
      [{ groupou: 'people', groupclass: 'person', accountattributename: 'uid' }, 'ann', 'ann: night, late'],
      [AD, 'ann.a', 'Ann.A: Domain Admins'],
      [AD, 'disabled', 'refused'],
      [AD, 'expired', 'refused'],
      [IPA, 'Ann', ANN],
      [{ starttls: true, ca_file: caFile }, 'ann', ANN],
      [{ tls: true, port: tlsPort, ca_file: caFile }, 'ann', ANN],
      [{ starttls: true, no_verify: true }, 'ann', ANN],
      [{ starttls: true }, 'ann', /^UnavailableError.*self.signed/s],
      [{ uri: `ldaps://127.0.0.1:${tlsPort}` }, 'ann', /^UnavailableError.*self.signed/s],
      [{ starttls: true, server: 'localhost', ca_file: caFile }, 'ann', /^UnavailableError.*does not match/s],
      [{ uri: `ldaps://127.0.0.1:${port} ldap://127.0.0.1:${port}` }, 'ann', ANN],
      [{ bindpw: 'wrong' }, 'ann', /^UnavailableError.*It refuses auth.ldap.binddn/s],
    ];
    for (const [more, typed, outcome] of rows) {
      const logIn = loginsUnder(settings(more));
      const row = JSON.stringify([more, typed]);
      expect(await logIn(typed), row).toEqual(typeof outcome === 'string' ? outcome : expect.stringMatching(outcome));
      if (typeof outcome === 'string')
        expect([await logIn(typed, 'wrong'), await logIn(typed, '')], row).toEqual(['refused', 'refused']);
    }
  },
  120_000,
);

test('a silent directory is a fault and no wrong password, and spellings of a name share its limit', {
  tags: ['slapd', 'openssl'],
}, async () => {
  const { settings, daemon } = await scratchDirectory();
  const logIn = loginsUnder({ ...settings(), login_max_failures: 2 });
  expect([await logIn('Ann', 'wrong'), await logIn('ann ', 'wrong')]).toEqual(['refused', 'refused']);
  expect(await logIn('ＡＮＮ')).toMatch(/^AccessError/);
  daemon.child.kill('SIGSTOP');
  const impatient = loginsUnder({ ...settings({ timeout: 0.1 }), login_max_failures: 2 });
  for (const outcome of await Promise.all(Array.from({ length: 100 }, () => impatient('ann'))))
    expect(outcome).toMatch(/^UnavailableError.*It took more than 0.1 seconds/s);
});

test.each([
  [{ binddn: 'cn=admin' }, 'needs either'],
  [{ binddn: 'cn=admin', bindpw: 'pw', filter: 'uid=ann' }, 'must find a user'],
  [{ ...AS_USER, binddn: '{{ username }}@shop.test' }, 'must find a user'],
  [{ ...AS_USER, bindpw: 'pw' }, 'without {{ username }}'],
  [{ ...AS_USER, binddn: 'uid={{ username[1:] }}' }, 'no Jinja'],
  [{ ...AS_USER, anonymous: true, auth_by_group_membership_only: true }, 'would check no password'],
  [{ ...AS_USER, tls: true, uri: 'ldap://127.0.0.1:1' }, 'needs ldaps://'],
  [{ ...AS_USER, tls: true, starttls: true }, 'goes with neither'],
  [{ ...AS_USER, uri: 'ldapi:///' }, 'is not ldap://'],
  [{ ...AS_USER, filter: '(&(uid={{ username }})(!(objectGUID=\\01\\9f)))' }, 'is not UTF-8'],
  [{ ...AS_USER, freeipa: true }, 'group_basedn'],
])('nobody logs in under %j', async (more, message) => {
  const logIn = loginsUnder(
    Object.fromEntries(Object.entries(more).map(([key, value]) => [`auth.ldap.${key}`, value])),
  );
  expect(await logIn('ann')).toContain(message);
});

test.each(['auth.ldap.cacertfile', 'auth.ldap', 'auth.oidc.hosted_domain'])('%s is warned about', (key) => {
  const { warnings } = loadMasterConfig({ configDir: scratchFolder({ master: `${key}: {starttls: true}` }) });
  expect(warnings).toEqual([expect.stringContaining(`'${key}' is not a setting`)]);
});

test('any name is one value of a DN', () => {
  const names = fc.string({ unit: fc.constantFrom(...'a2é ,+\\"#=<;$&') });
  fc.assert(
    fc.property(names, (name) => firstValueOf(bindNameFor(`uid=${USERNAME},o=shop`, name)) === name),
    { seed: 1 },
  );
});
