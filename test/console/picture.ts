// Not a test: `node scripts/console-picture.mjs` runs it, and it writes docs/console.png.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { cell, link, sharedConsole, shows } from './console.ts';

const RELEASE = `
shop-config:
  file.managed:
    - name: ROOT/{{ grains.id }}/shop.conf
    - contents: ['[shop]', 'version = 1.5.0', 'port = 8443', 'workers = 4']
shop-reload:
  cmd.run:
    - name: ROOT/reload
    - env: [MINION: {{ grains.id }}]
    - onchanges: [shop-config]
`;
/** web3 fails, and those after web4 never end. */
const RELOAD = `#!/bin/sh
case $MINION in
  web3) echo 'bind 0.0.0.0:8443: address already in use' >&2; exit 1 ;;
  web[5-8]) sleep 300 ;;
esac
`;
const minions = Array.from({ length: 8 }, (_, place) => `web${place + 1}`);
const { scratchConsole } = sharedConsole();

test('the picture of a rollout', { timeout: 300_000 }, async () => {
  const before = minions.map((id) => [`${id}/shop.conf`, '[shop]\nversion = 1.4.2\nport = 8443\nworkers = 4\n']);
  const files = { 'salt/shop.sls': RELEASE, reload: RELOAD, ...Object.fromEntries(before) };
  const { fleet, open } = await scratchConsole({ files, minions });
  chmodSync(join(fleet.root, 'reload'), 0o755);
  const jid = await fleet.submit('-b', '2', '--max-failures', '2', 'web*', 'state.apply', 'shop');
  const page = await open(`#/rollouts/${jid}?minion=web3`, 'admin', { viewport: { width: 1360, height: 760 } });
  await cell(page, 'web6: Running').waitFor();
  await page.reload();
  await Promise.all([shows(page, '+version = 1.5.0'), shows(page, '2 changed'), link(page, 'Run again').waitFor()]);
  await page.screenshot({ path: join(import.meta.dirname, '../../docs/console.png') });
});
