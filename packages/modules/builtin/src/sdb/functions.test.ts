import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { loadMasterConfig } from '@saltern/config';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { keywords, scratchMinion } from '../../../../../test/support/scratch-minion.ts';

const PROFILES = 'osenv: {driver: env}\nfiles: {driver: yaml, files: [ROOT/s.yml]}\n';

test.each(['sdb://osenv/NOT_SET', 'sdb://files/lacking', 'sdb://no-profile/x', 'sdb://files'])(
  'a setting with %s fails whoever reads it, and nobody else',
  (uri) => {
    const master = `${PROFILES}timeout: sdb://files/seconds\ndisable_runners: [a, '${uri}']`;
    const root = scratchFolder({ 'etc/master': master, 's.yml': 'seconds: 7' });
    const { settings } = loadMasterConfig({ configDir: join(root, 'etc') });
    expect(settings.timeout).toBe(7);
    expect(() => settings.disable_runners).toThrow(`The setting 'disable_runners' has no value from ${uri}`);
  },
);

test('a file that is missing is an error, and no empty value', async () => {
  const { call } = await scratchMinion({ 'etc/minion': `${PROFILES}db: {password: 'sdb://files/word'}` });
  await expect(call('config.get', 'db')).rejects.toThrow('s.yml does not exist');
  await expect(call('sdb.get_or_set_hash', 'sdb://nowhere/x')).rejects.toThrow('wasnt found');
});

test("an address of the tree's own driver is looked up however the setting is asked for", {
  tags: 'python3',
}, async () => {
  const files = { 'salt/_sdb/own.py': 'def get(key, profile=None): return key.upper()' };
  const { call } = await scratchMinion(files, { mine: { driver: 'own' }, db: { password: 'sdb://mine/word' } });
  await call('saltutil.sync_sdb');
  const db = { password: 'WORD' };
  expect(await call('config.get', 'db')).toEqual(db);
  expect(await call('config.get', 'db', keywords({ merge: 'recurse' }))).toEqual(db);
  expect(await call('config.option', 'd[b]', keywords({ wildcard: true }))).toEqual({ db });
});

// Only Vault's commercial edition has namespaces.
test("every request to Vault names the namespace, and a proxy's 404 is no missing secret", async () => {
  const seen = new Set();
  const server = createServer(({ headers }, response) => {
    seen.add(headers['x-vault-namespace']);
    response.writeHead(404).end('<html>');
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const vault = { url: `http://127.0.0.1:${server.address().port}`, namespace: 'team', auth: { token: 't' } };
  const { call } = await scratchMinion({}, { vault, safe: { driver: 'vault' } });
  await expect(call('sdb.get', 'sdb://safe/secret/db/word')).rejects.toThrow('not JSON');
  expect([...seen]).toEqual(['team']);
});

test("a standby's redirect takes the token to the active node, and no other redirect is followed", async () => {
  const serve = async (answer) => {
    const server = createServer(answer);
    onTestFinished(() => void server.close());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${server.address().port}`;
  };
  const active = await serve(({ headers }, response) => response.end(JSON.stringify({ of: headers['x-vault-token'] })));
  const standby = await serve(({ url }, response) =>
    response.writeHead(url === '/v1/a' ? 307 : 302, { location: active + url }).end(),
  );
  const { call } = await scratchMinion({}, { vault: { url: standby, auth: { token: 't' } } });
  expect(await call('vault.query', 'GET', 'a')).toEqual({ of: 't' });
  await expect(call('vault.query', 'POST', 'b')).rejects.toThrow('answered 302');
});
