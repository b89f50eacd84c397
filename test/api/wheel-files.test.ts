import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchApi } from '../support/api.ts';

test("the wheel reads and writes only within the roots, and the config only for those who have the master's rights", async () => {
  const { fleet, runAs } = await scratchApi({
    files: { 'salt/top.sls': 'base: {}', 'outside/secret': 'hunter2' },
    users: { editor: ['@file_roots', '@config'] },
  });
  const at = (path) => join(fleet.root, path);
  symlinkSync(at('outside'), at('salt/out'));
  symlinkSync(at('outside/new'), at('salt/dangling'));
  const wheel = async (user, fun, more = {}) => {
    const { body, text } = await runAs(user, { client: 'wheel', fun, ...more });
    return body.return[0].data?.return ?? text;
  };

  expect(await wheel('admin', 'file_roots.write', { data: 'a: 1\n', path: 'web/init.sls' })).toContain('Wrote data');
  expect(await wheel('editor', 'file_roots.read', { path: 'web/init.sls' })).toEqual([
    { [at('salt/web/init.sls')]: 'a: 1\n' },
  ]);
  expect(await wheel('editor', 'file_roots.list_env')).toEqual({
    [at('salt')]: { dangling: 'f', out: {}, 'top.sls': 'f', web: { 'init.sls': 'f' } },
  });
  for (const path of ['../outside/secret', 'out/secret', at('outside/secret'), 'dangling', '.git/hooks/post-merge']) {
    expect(await wheel('editor', 'file_roots.read', { path })).toEqual([]);
    expect(await wheel('admin', 'file_roots.write', { data: 'x', path })).toContain('Invalid path');
  }
  expect([fleet.read('outside/secret'), fleet.read('outside/new')]).toEqual(['hunter2', '']);

  const update = (user, file_name, yaml_contents) => wheel(user, 'config.update_config', { file_name, yaml_contents });
  expect(await wheel('editor', 'file_roots.write', { data: '', path: 'top.sls' })).toContain('may not call');
  expect(await wheel('editor', 'pillar_roots.list_env')).toContain('may not call');
  expect(await wheel('editor', 'config.values')).toContain('may not call');
  expect(await update('editor', 'gui', { timeout: 9 })).toContain('may not call');
  expect(await update('admin', '../gui', { timeout: 9 })).toContain('must be a plain name');
  expect(await update('admin', 'gui', { timeout: 'soon' })).toContain("The setting 'timeout'");
  expect(await update('admin', 'gui', { timeout: 9 })).toBe('Wrote gui.conf');
  expect(fleet.read('master/master.d/gui.conf')).toBe('timeout: 9\n');
  await wheel('admin', 'config.apply', { key: 'show_jid', value: true });
  expect(fleet.read('master/master')).toMatch(/bus_port[\s\S]*show_jid: true/);
  expect(await wheel('admin', 'config.values')).toHaveProperty('bus_port', fleet.port);
});
