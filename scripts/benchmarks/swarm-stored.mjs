// Fills the store of a master that is not running, as if so many minions had signed in before.
import { pack } from '@saltern/codecs';
import { createLogger, loadMasterConfig } from '@saltern/config';
import { openStore } from '@saltern/store';
import { deflated } from '../../packages/fleet/master/src/fleet/kept-pillar.ts';
import { grainsOf, MINE_NAME, mineOf, pillarOf } from './swarm-data.mjs';
import { identityOf } from './swarm-session.mjs';

const AT_ONCE = 500;

export async function storeMinions(numbers, { prefix, configDir }) {
  const { settings } = loadMasterConfig({ configDir });
  const { minions, close } = await openStore(settings, createLogger({ level: 'error', format: 'text' }));
  async function store(number) {
    const minion = `${prefix}${number}`;
    const grains = grainsOf(minion, number);
    const value = pack(mineOf(number).store[0].value);
    await minions.saveKeys(minion, [{ minion, status: 'accepted', public_key: identityOf(minion).publicKey }]);
    const pillar = deflated(pack(pillarOf(grains)));
    await minions.saveData({ minion, grains: pack(grains), pillar, saltenv: null, pillarenv: null });
    await minions.changeMine(minion, [], [{ minion, name: MINE_NAME, value, allow: null }]);
  }
  for (let at = 0; at < numbers.length; at += AT_ONCE) await Promise.all(numbers.slice(at, at + AT_ONCE).map(store));
  await close();
  process.exit();
}
