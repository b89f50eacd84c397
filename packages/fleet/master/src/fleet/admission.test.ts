import { chmodSync, existsSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadMasterConfig, silentLog } from '@saltern/config';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { Admission } from './admission.ts';

const STUBS = 'etc/salt/pki/master/minions_autosign';

function admitting(overrides, files = {}) {
  const root = scratchFolder({ master: '', ...files });
  for (const name of Object.keys(files)) chmodSync(join(root, name), 0o644);
  const { settings } = loadMasterConfig({ configDir: root, overrides: { root_dir: root, ...overrides } });
  const errors = [];
  const admission = new Admission(settings, { ...silentLog, error: (text) => errors.push(text) });
  return { root, errors, verdicts: (...ids) => ids.map((id) => admission.verdictOn(id)) };
}

test('the lists take ids, globs and regular expressions, as Windows saves them too, and rejection wins', () => {
  const { root, verdicts } = admitting(
    { autosign_file: '/sign', autoreject_file: '/reject' },
    { sign: '\ufeffweb*\r\n\r\n# lab1\r\n  db\\d+  \r\n', reject: '\ufeffweb9\r\n' },
  );
  expect(verdicts('web1', 'db12', 'web9')).toEqual(['accepted', 'accepted', 'rejected']);
  expect(verdicts('db1x', 'lab1', 'xweb')).toEqual(['pending', 'pending', 'pending']);
  writeFileSync(join(root, 'reject'), 'web1\n');
  expect(verdicts('web1', 'web9')).toEqual(['rejected', 'accepted']);
});

test('no key is accepted while the list of rejections cannot be read, which is logged once', () => {
  const { errors, verdicts } = admitting({ auto_accept: true, autoreject_file: '/absent' });
  expect(verdicts('a', 'b')).toEqual(['pending', 'pending']);
  expect(errors).toEqual([expect.stringContaining('/absent cannot be used')]);
});

test('a list that others may write to accepts nobody, and still rejects', () => {
  const { root, verdicts } = admitting(
    { autosign_file: '/sign', autoreject_file: '/reject' },
    { sign: '*', reject: 'b' },
  );
  for (const name of ['sign', 'reject']) chmodSync(join(root, name), 0o666);
  expect(verdicts('a', 'b')).toEqual(['pending', 'rejected']);
});

test('a file in minions_autosign lets one key in, until it is too old', () => {
  const { root, verdicts } = admitting({ autosign_timeout: 5 }, { [`${STUBS}/new`]: '', [`${STUBS}/old`]: '' });
  utimesSync(join(root, STUBS, 'old'), 0, Date.now() / 1000 - 301);
  expect(verdicts('new', 'new', 'old')).toEqual(['accepted', 'pending', 'pending']);
  expect(existsSync(join(root, STUBS, 'old'))).toBe(false);
});
