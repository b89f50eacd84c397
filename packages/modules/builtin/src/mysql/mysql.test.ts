import { join } from 'node:path';
import { localHost } from '@saltern/host';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { hasCredentials } from './accounts.ts';
import { escapedScope, parseGrantLine, parsePrivileges, privilegesSql, scopeSql } from './grant-syntax.ts';
import { grantStep, revokeStep } from './granting.ts';
import { loginOf } from './login.ts';
import { readOptions } from './option-file.ts';
import { isHashOf } from './passwords.ts';

test('any names in a grant are read back', () => {
  const name = fc
    .array(fc.constantFrom('a', '`', "'", '.', ',', ' on ', ' TO ', '(', ')', '*'), { minLength: 1 })
    .map((parts) => parts.join(''));
  const property = fc.property(name, name, name, (database, table, column) => {
    const grant = {
      privileges: [{ name: 'SELECT', column: column.toLowerCase() }],
      scope: { kind: '', database, table },
    };
    expect(
      parseGrantLine(`GRANT ${privilegesSql(grant.privileges)} ON ${scopeSql(grant.scope)} TO \`a\`@\`%\``),
    ).toEqual(grant);
  });
  fc.assert(property, { seed: 1 });
});

test.each(['', 'select;', 'select on a', 'select (a', "select 'a'", 'select,,insert'])(
  'the grant "%s" is refused',
  (text) => {
    expect(() => parsePrivileges(text)).toThrow('Invalid grant');
  },
);

const [ON, KIM] = ['ON `a\\_b`.*', "'kim'@'%'"];

test.each([
  ['ALL includes SELECT', grantStep, { grant: 'select' }, 'ALL', undefined],
  [
    'ALL does not include the grant option',
    grantStep,
    { grant: 'all', grant_option: true },
    'ALL',
    [`GRANT ALL PRIVILEGES ${ON} TO ${KIM} WITH GRANT OPTION`],
  ],
  [
    'revoke_first narrows',
    grantStep,
    { grant: 'select', revoke_first: true },
    'ALL',
    [`REVOKE ALL PRIVILEGES ${ON} FROM ${KIM}`, `GRANT SELECT ${ON} TO ${KIM}`],
  ],
  ['one privilege is taken from ALL', revokeStep, { grant: 'drop' }, 'ALL', [`REVOKE DROP ${ON} FROM ${KIM}`]],
  ['revoking ALL takes what there is', revokeStep, { grant: 'all' }, 'SELECT', [`REVOKE SELECT ${ON} FROM ${KIM}`]],
  ['what is not held is not revoked', revokeStep, { grant: 'drop' }, 'SELECT', undefined],
])('%s', (_rule, plan, args, held, statements) => {
  const holding = { account: {}, grants: [{ scope: escapedScope('a_b.*'), privileges: parsePrivileges(held) }] };
  const step = plan({ database: 'a_b.*', user: 'kim', host: '%', escape: true, ...args }, holding);
  expect(step?.statements.map((one) => one.reveal())).toEqual(statements);
});

test('X509 is not dropped for a cipher', () => {
  const ssl_option = [new Map([['X509', true]]), new Map([['CIPHER', 'AES256-SHA']])];
  const grant = { grant: 'select', database: 'a.*', user: 'kim', host: '%', escape: true, ssl_option };
  expect(() => grantStep(grant, { account: {}, grants: [] })).toThrow('X509 cannot be required');
});

test.each([
  [{ auth_plugin: 'unix_socket', allow_passwordless: true }, true],
  [{ unix_socket: true }, true],
  [{ allow_passwordless: true }, false],
])('an account that logs in by the socket fits %j: %s', (wanted, fits) =>
  expect(hasCredentials(wanted, { auth_plugin: 'unix_socket', unix_socket: true, password_hash: '' })).toBe(fits),
);

test.each([
  [{ connection_pass: '' }, 'stored'],
  [{ sendsNoPassword: true }, undefined],
])("with %j, an option file's password is %s", async (args, password) => {
  const connection_default_file = join(scratchFolder({ 'my.cnf': '[client]\npassword=stored\n' }), 'my.cnf');
  expect((await loginOf({ host: localHost }, { connection_default_file, ...args })).password).toBe(password);
});

test('an option file is read with a BOM, CRLF, quotes and comments', () => {
  const text =
    '\ufeff[Client]\r\n# user = no\r\nuser=kim # her\r\npassword = "a#\\"b"\r\nssl_ca=/ca\r\n\r\n[mysqld]\r\nuser=mysql\r\n';
  const options = readOptions(localHost.files, join(scratchFolder({ 'my.cnf': text }), 'my.cnf'), ['client']);
  expect(Object.fromEntries(options)).toEqual({ user: 'kim', password: 'a#"b', 'ssl-ca': '/ca' });
});

// As MySQL 8.4.2 stored them.
test.each([
  [
    'other',
    '2441243030352462693C4E4E036E5F1B45203B0D6F6E711D0D783B49396734773770534E3265444F6A546132496244616C656D557269497556514851726D6545636143507935',
  ],
  [
    'correct-horse',
    '243524310D78501B654B26541A682B48585D2E7B543527244A6633567557444E76473049354941686134314C58376C59354353476276307A783551346D562F4D357734',
  ],
])("MySQL's salted hash of %s is known", (password, hex) => {
  const hash = Buffer.from(hex, 'hex').toString();
  expect([isHashOf(password, hash), isHashOf('wrong', hash)]).toEqual([true, false]);
});
