import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadMasterConfig } from '@saltern/config';
import { expect, onTestFinished, test } from 'vitest';
import { startingContext } from './sdb-settings.ts';

test("root's drivers keep nothing in the cache of the master's user", { tags: 'root' }, () => {
  const folder = mkdtempSync(join(tmpdir(), 'sdb-cache-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'master'), `cachedir: ${folder}`);
  const cachedir = () => startingContext(loadMasterConfig({ configDir: folder })).settings.cachedir;
  expect(cachedir()).toBe(folder);
  chownSync(folder, 65_534, 65_534);
  expect(cachedir()).toBe('/var/cache/salt/minion');
});
