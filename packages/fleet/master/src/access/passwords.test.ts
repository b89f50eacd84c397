import { createHash } from 'node:crypto';
import { UnavailableError } from '@saltern/client';
import { loadMasterConfig, loggerOf } from '@saltern/config';
import { hashSync } from 'bcryptjs';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { Passwords } from './passwords.ts';
import { LoginThrottle } from './throttle.ts';
import { outputOf } from './tool-output.ts';

function passwordsOf(
  config: string,
  users = '',
): { fits(password: string, eauth?: string): Promise<boolean>; logged: string[] } {
  const { settings } = loadMasterConfig({ configDir: scratchFolder({ master: config, users }) });
  const logged: string[] = [];
  const passwords = new Passwords(
    settings,
    loggerOf((_level, line) => logged.push(line)),
  );
  return {
    logged,
    fits: async (password, eauth = 'file') =>
      (await passwords.check({ address: '::1', eauth, username: 'kim' }, password, () => undefined)) !== undefined,
  };
}

const digest = (kind: string, text: string, as: 'hex' | 'base64' = 'hex'): string =>
  createHash(kind).update(text).digest(as);
const crypted = async (scheme: string): Promise<string> =>
  `kim:${await outputOf('openssl', ['passwd', scheme, 'right'])}`;

test.each<[string, () => string | Promise<string>]>([
  ['', () => '\ufeff# kim:wrong\r\n\r\nkimberly:wrong\r\nkim:right\r\n'],
  [
    "^hashtype: sha256, ^field_separator: '|', ^username_field: 2, ^password_field: 3",
    () => `7|kim|${digest('sha256', 'right').toUpperCase()}`,
  ],
  ['^filetype: htpasswd', () => `kim:${hashSync('right', 4).replace('$2b$', '$2y$')}`],
  ['^filetype: htpasswd', () => `kim:{SHA}${digest('sha1', 'right', 'base64')}`],
  ['^filetype: htpasswd', () => crypted('-apr1')],
  ['^filetype: htpasswd', () => crypted('-6')],
  ['^filetype: htdigest, ^realm: salt', () => `kim:other:0\nkim:salt:${digest('md5', 'kim:salt:right')}`],
])('a file of passwords with {%s} takes only the right one', { tags: 'openssl' }, async (options, content) => {
  const { fits } = passwordsOf(`external_auth: {file: {^filename: ROOT/users, ${options}}}`, await content());
  const tried = ['right', 'wrong', '', 'right\nmore', 'right\0'];
  expect(await Promise.all(tried.map((password) => fits(password)))).toEqual([true, false, false, false, false]);
});

test.each([
  ['file', '{file: {^filename: ROOT/nosuch}}', /Cannot check a login by file: ENOENT/],
  ['file', '{file: {^filename: ROOT/users}}', /Failed login/],
  ['file', '{file: {^filename: ROOT/users, ^hashtpye: md5}}', /Did you mean "hashtype"/],
  ['sharedsecret', '{sharedsecret: {kim: [.*]}}', /'sharedsecret' is missing or empty/],
  ['ldap', '{ldap: {kim: [.*]}}', /Nobody can log in by 'ldap'/],
  ['auto', '{file: {^filename: ROOT/users}}', /Failed login/],
])('%s under %s lets nobody in with an empty password', async (eauth, config, message) => {
  const isFault = !message.source.includes('Failed login');
  const { fits, logged } = passwordsOf(`external_auth: ${config}`, 'kim:\n');
  expect(await fits('', eauth).catch((error) => error instanceof UnavailableError && 'fault')).toBe(isFault && 'fault');
  expect(logged.join('\n')).toMatch(message);
});

test('of many guesses that are sent together, few are checked', async () => {
  const { fits } = passwordsOf('external_auth: {file: {^filename: ROOT/users}}', 'kim:right');
  const outcomes = await Promise.allSettled(Array.from({ length: 200 }, (_, guess) => fits(String(guess))));
  expect(outcomes.filter(({ status }) => status === 'fulfilled').length).toBeLessThan(20);
});

test('failures stop a name at one address, then the address, then the name everywhere, for a while', () => {
  const throttle = new LoginThrottle(2, 1000);
  const attempt = (address: string, username: string) => ({ address, eauth: 'pam', username });
  const fail = (address: string, username: string): void => {
    for (let count = 0; count < 2; count++) throttle.noteFailure(attempt(address, username), 0);
  };
  const opening =
    (address: string, username: string, now = 1) =>
    () =>
      throttle.assertOpen(attempt(address, username), now);
  fail('2001:db8::1', 'kim');
  expect(opening('2001:db8:0:0:7::2', 'kim')).toThrow('Try again in 1 seconds');
  expect(opening('2001:db8::1', 'lee')).not.toThrow();
  expect(opening('192.0.2.1', 'kim')).not.toThrow();
  for (const name of ['a', 'b']) fail('2001:db8::1', name);
  expect(opening('2001:db8::1', 'lee')).toThrow();
  for (let host = 10; host < 19; host++) fail(`192.0.2.${host}`, 'kim');
  expect(opening('192.0.2.1', 'kim')).toThrow();
  expect(opening('2001:db8::1', 'kim', 1000)).not.toThrow();
});
