import { execFile } from 'node:child_process';
import { cpSync, readdirSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { DIST } from './support/fleet.ts';
import { scratchFolder } from './support/scratch.ts';

/** A copy of the built commands, without their caches. */
function installation(files = {}) {
  const minion = 'id: minion1\nroot_dir: ROOT\nenable_fqdns_grains: false\nfile_roots: {base: [ROOT/salt]}';
  const root = scratchFolder({ minion, ...files });
  const filter = (path: string): boolean => !path.endsWith('.cache');
  for (const folder of ['app', 'bin']) cpSync(join(DIST, folder), join(root, folder), { recursive: true, filter });
  async function call(...words: string[]) {
    const argv = [join(root, 'bin/salt-call'), '-c', root, '--local', '--out=json', ...words];
    const { stdout } = await promisify(execFile)(process.execPath, argv, { env: { ...process.env, NODE_OPTIONS: '' } });
    return JSON.parse(stdout).local;
  }
  const inApp = (suffix: string): string[] =>
    readdirSync(join(root, 'app')).flatMap((name) => (name.endsWith(suffix) ? join(root, 'app', name) : []));
  return { root, call, inApp };
}

test('the first success leaves a cache, and one that is cut short is made anew', async () => {
  const { call, inApp } = installation();
  await expect(call('no.such')).rejects.toThrow('is not available');
  expect(inApp('.cache')).toEqual([]);
  expect(await call('test.echo', 'first')).toBe('first');
  const [cache, ...others] = inApp('.cache');
  expect(others).toEqual([]);
  const { size, ino } = statSync(cache);

  expect(await call('hashutil.base64_b64encode', 'a')).toBe('YQ==');
  expect(statSync(cache).ino).toBe(ino);

  for (const length of [Math.floor(size / 2), 10, 0]) {
    truncateSync(cache, length);
    expect(await call('test.echo', 'again')).toBe('again');
    expect(statSync(cache).size).toBeGreaterThan(length);
  }
});

test('a run that removes its own installation, as an upgrade does, can still load modules', async () => {
  const { call, root } = installation({
    'salt/upgrade.sls': `ROOT/app: file.absent\nlater: {module.run: [hashutil.base64_b64encode: [a]]}`,
  });
  const results = Object.values(await call('state.apply', 'upgrade'));
  expect(results.map(({ changes }) => changes)).toEqual([
    { removed: join(root, 'app') },
    { 'hashutil.base64_b64encode': 'YQ==' },
  ]);
});
