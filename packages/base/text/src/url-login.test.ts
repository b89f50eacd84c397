import { expect, test } from 'vitest';
import { textWithoutLogins, urlWithoutLogin } from './url-login.ts';

test.each([
  ['https://ann:hunter2@host/a@b', 'https://host/a@b', 'https://*@host/a@b'],
  ['HTTPS://token@host', 'HTTPS://host', 'HTTPS://*@host'],
  ['https://ann:p@ss word@host/', 'https://host/', 'https://*@host/'],
  ['https://ann:hun/ter2@host/a', 'https://host/a', 'https://*@host/a'],
  ['ftp://ann:hunter2@host', 'ftp://host', 'ftp://*@host'],
  ['git+ssh://git:hunter2@host/a', 'git+ssh://git@host/a', 'git+ssh://git:*@host/a'],
  ['main https://ann:hunter2@host', 'main https://host', 'main https://*@host'],
])('%s loses its login', (url, bare, marked) => {
  expect([urlWithoutLogin(url), urlWithoutLogin(url, '*')]).toEqual([bare, marked]);
});

test.each([
  'ssh://git@host:22/a',
  'git@host:a.git',
  'https://host:8443/a@b',
  'https://[::1]:8443/a@b',
  'salt://getty@.service',
  '/srv/a@b',
])('%s has no secret', (url) => expect(urlWithoutLogin(url, '*')).toBe(url));

test('text loses whatever could be a login, in each of its URLs', () => {
  expect(textWithoutLogins('https://ann:12/34@a/x and ssh://git@b, ann@c')).toBe('https://a/x and ssh://b, ann@c');
});
