import { join } from 'node:path';
import { localHost } from '@saltern/host';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { escapedScope, parseGrantLine, parsePrivileges, privilegesSql, scopeSql } from './grant-syntax.ts';
import { grantStep, revokeStep } from './granting.ts';
import { readOptions } from './option-file.ts';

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

test('an option file is read with a BOM, CRLF, quotes and comments', () => {
  const text =
    '\ufeff[Client]\r\n# user = no\r\nuser=kim # her\r\npassword = "a#\\"b"\r\nssl_ca=/ca\r\n\r\n[mysqld]\r\nuser=mysql\r\n';
  const options = readOptions(localHost.files, join(scratchFolder({ 'my.cnf': text }), 'my.cnf'), ['client']);
  expect(Object.fromEntries(options)).toEqual({ user: 'kim', password: 'a#"b', 'ssl-ca': '/ca' });
});
