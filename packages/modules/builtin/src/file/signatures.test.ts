/** @module-tag gpg */
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { scratchMinion } from '../../../../../test/support/scratch-minion.ts';

let [home, one, two, tree] = ['', '', '', {}];
const gpg = (args: string[], input = ''): Buffer =>
  execFileSync('gpg', ['--homedir', home, '--batch', '--passphrase', '', ...args], { input, stdio: 'pipe' });

afterAll(() => {
  execFileSync('gpgconf', ['--homedir', home, '--kill', 'all']);
  rmSync(home, { recursive: true, force: true });
});

const LONG_AGO = ['--faked-system-time', '20200101T000000!'];

function newKey(name: string, expiry = 'never'): string {
  const status = gpg([...LONG_AGO, '--status-fd', '1', '--quick-gen-key', name, 'ed25519', 'sign', expiry]);
  return /KEY_CREATED \w (\w+)/.exec(status.toString())?.[1] as string;
}

const sign = (how: string, text: string, ...keys: string[]): string =>
  gpg([...LONG_AGO, '--armor', how, ...keys.flatMap((key) => ['--local-user', key])], text).toString();
const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
const SUMS = `${sha256('tool\n')}  any\n`;

beforeAll(() => {
  home = mkdtempSync(join(tmpdir(), 'saltern-'));
  [one, two] = [newKey('one'), newKey('two')];
  const expired = newKey('expired', '1d');
  writeFileSync(join(home, 'two.gpg'), gpg(['--export', two]));
  tree = {
    'salt/tool': 'tool\n',
    'salt/other': 'other\n',
    'salt/one.asc': sign('--detach-sign', 'tool\n', one),
    'salt/both.asc': sign('--detach-sign', 'tool\n', one, two),
    'salt/expired.asc': sign('--detach-sign', 'tool\n', expired),
    'salt/inline': sign('--clearsign', 'tool\n', one),
    'salt/padded': `${sign('--clearsign', 'tool\n', one)}more\n`,
    'salt/sums': SUMS,
    'salt/sums.asc': sign('--detach-sign', SUMS, one),
    'salt/signed-sums': `${sha256('other\n')}  other\n${sign('--clearsign', SUMS, one)}`,
  };
});

/** The table is read before the keys are made, so it has names in their place. */
const filledIn = (row) =>
  JSON.parse(
    JSON.stringify(row).replace(/<(\w+)>/g, (_, name) => ({ ONE: one, one: one.toLowerCase(), TWO: two, home })[name]),
  );

const UNVERIFIED = 'could not be verified';

test.each<[string, object, string?]>([
  ['a detached signature', { signature: 'salt://one.asc' }],
  ['one of other contents', { source: 'salt://other', signature: 'salt://one.asc' }, UNVERIFIED],
  ['one of a template', { source: 'salt://other', template: 'jinja', signature: 'salt://one.asc' }, UNVERIFIED],
  ['a signed message in its place', { source: 'salt://other', signature: 'salt://inline' }, UNVERIFIED],
  ['one by an expired key', { signature: 'salt://expired.asc' }, UNVERIFIED],
  ['a missing one', { signature: 'salt://none' }, 'Detached signature file salt://none not found'],
  ['an inline one', { source: 'salt://inline', signature: true }],
  ['text after an inline one', { source: 'salt://padded', signature: true }, 'text that is not signed'],
  ['no inline one', { signature: true }, UNVERIFIED],
  ['any signer', { signature: 'salt://one.asc', signed_by_any: ['<TWO>', '<one>'] }],
  ['another signer', { signature: 'salt://one.asc', signed_by_any: '<TWO>' }, 'None of the public keys'],
  ['all signers', { signature: 'salt://both.asc', signed_by_all: ['<ONE>', '<TWO>'] }],
  ['too few signers', { signature: 'salt://one.asc', signed_by_all: ['<ONE>', '<TWO>'] }, 'Public key <TWO> has not'],
  ['a keyring with one of the keys', { signature: 'salt://both.asc', keyring: 'two.gpg' }],
  ['a keyring without the key', { signature: 'salt://one.asc', keyring: '<home>/two.gpg' }, UNVERIFIED],
  ['signed sums', { source_hash: 'salt://sums', source_hash_sig: 'salt://sums.asc' }],
  ['sums that are not signed', { source_hash: 'salt://sums', source_hash_sig: 'salt://one.asc' }, UNVERIFIED],
  ['sums with an inline signature', { source_hash: 'salt://signed-sums', source_hash_sig: true }],
  [
    'a sum outside the signed text',
    { source: 'salt://other', source_hash: 'salt://signed-sums', source_hash_sig: true },
    'does not match',
  ],
  ['a signature of a bare digest', { source_hash: sha256('tool\n'), source_hash_sig: true }, 'file of sums'],
  ['signers without a signature', { signed_by_any: '<ONE>' }, "need a 'signature'"],
  ['an empty list of signers', { signature: 'salt://one.asc', signed_by_all: [] }, 'is empty'],
  ['a signature of inline contents', { source: null, contents: 'a', signature: true }, "Only a 'source'"],
  ['another backend', { signature: 'salt://one.asc', sig_backend: 'other' }, 'must be gpg'],
  ['a wrong source_hash of a salt:// source', { source_hash: sha256('other\n') }, 'does not match'],
])('file.managed with %s', async (_what, ...row) => {
  const [args, refusal] = filledIn(row);
  const { root, state } = await scratchMinion(tree);
  const name = join(root, 'file');
  const { result, comment } = await state('file.managed', { name, source: 'salt://tool', gnupghome: home, ...args });
  expect(comment).toContain(refusal ?? 'updated');
  expect([result, existsSync(name)]).toEqual([!refusal, !refusal]);
});

test('a download that is already cached is verified too, and dropped if it fails', async () => {
  const server = createServer((_request, response) => response.end('tool\n')).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { call, state } = await scratchMinion(tree);
  const name = `http://127.0.0.1:${(server.address() as AddressInfo).port}/tool`;
  const args = { name, source_hash: sha256('tool\n'), gnupghome: home, signature: 'salt://one.asc' };
  expect((await state('file.cached', args)).result).toBe(true);
  expect(readFileSync(await call('cp.is_cached', name), 'utf8')).toBe('tool\n');
  expect((await state('file.cached', { ...args, signed_by_any: two })).result).toBe(false);
  expect(await call('cp.is_cached', name)).toBe('');
});
