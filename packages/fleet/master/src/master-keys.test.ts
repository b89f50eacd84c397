import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { silentLog } from '@saltern/config';
import * as keys from '@saltern/keys';
import { openStore } from '@saltern/store';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { MasterKeys } from './master-keys.ts';

/** A process that crashes makes so many more writes, and none after them. */
const power = vi.hoisted(() => ({
  writesLeft: Infinity,
  spend() {
    if (power.writesLeft-- <= 0) throw new Error('crash');
  },
}));

vi.mock('@saltern/disk', async (original) => {
  const disk = await original();
  return {
    ...disk,
    writeAtomically(path, content, options) {
      power.spend();
      disk.writeAtomically(path, content, { ...options, durable: false });
    },
    removeIfPresent(path) {
      power.spend();
      disk.removeIfPresent(path);
    },
  };
});

async function crashingAfter(writes, work) {
  power.writesLeft = writes;
  try {
    await work();
  } catch (error) {
    if (error.message !== 'crash') throw error;
  }
  const hasCrashed = power.writesLeft < 0;
  power.writesLeft = Infinity;
  return hasCrashed;
}

const step = fc.record({
  action: fc.constantFrom('rotate', 'retire', 'sign in', 'sign in', 'sign in', 'rotate minion', 'steal'),
  master: fc.nat(1),
  minion: fc.nat(1),
  writes: fc.constantFrom(0, 1, 2, Infinity, Infinity, Infinity),
  losesAnswer: fc.boolean(),
});

/** Two masters on one store, and two minions that were pre-seeded and have pinned the first key. */
async function scratchWorld(root, store) {
  const first = keys.loadMasterKey(join(root, 'a'));
  keys.loadOrCreateKeyFile(keys.masterKeyFile(join(root, 'b')), keys.KEY_BYTES, () => first.secret);
  const minions = ['web', 'db'].map((id) => {
    const dir = join(root, id);
    mkdirSync(dir);
    keys.pinMasterKey(dir, first.public, false);
    const accepted = keys.loadIdentity(dir).publicKey;
    return { id, dir, accepted, tokens: [], trusted: [first.public] };
  });
  const records = Object.create(store.masterKeys);
  records.add = async (...given) => {
    power.spend();
    await store.masterKeys.add(...given);
  };
  const notes = [];
  records.noteTrust = (row) => notes[notes.push(store.masterKeys.noteTrust(row)) - 1];
  const start = (index) =>
    MasterKeys.load({
      settings: { pki_dir: join(root, 'ab'[index]) },
      store: { masterKeys: records },
      log: silentLog,
      cluster: { notify: async () => {} },
      presence: { hasDaemon: () => false },
      keys: {
        statusOf: () => 'accepted',
        entries: () => minions.map(({ id, accepted }) => ({ minion: id, status: 'accepted', publicKey: accepted })),
      },
    });
  return { minions, notes, start, masters: [await start(0), await start(1)] };
}

async function signIn(minion, master, losesAnswer) {
  const { id, dir } = minion;
  const { identity, previous } = keys.loadSigningKeys(dir);
  const masterKey = keys.trustedMaster(dir).key;
  // This master has not heard of the rotation yet.
  if (!master.served.some((key) => key.public.equals(masterKey))) return;
  if (previous?.publicKey === minion.accepted) minion.accepted = identity.publicKey;
  const session = { id, role: 'daemon', publicKey: identity.publicKey, masterKey };
  session.tellMasterKeys = (served, onAnswer) => {
    session.masterKey = keys.followMaster(dir, masterKey, served);
    if (!losesAnswer) onAnswer();
  };
  master.guide(session);
  if (previous && !losesAnswer) await keys.settleIdentity(dir, identity);
}

async function perform({ action, losesAnswer }, master, minion) {
  if (action === 'rotate') await master.rotate();
  else if (action === 'rotate minion') await keys.rotateIdentity(minion.dir);
  else if (action === 'sign in') await signIn(minion, master, losesAnswer);
  else if (action === 'retire') {
    const current = master.served[0].public;
    if ((await master.notTrusting(current)).length === 0) await master.retireBefore(current);
  } else {
    const trusted = minion.trusted.at(-1);
    for (const stolen of minion.trusted.slice(0, -1)) {
      expect(keys.followMaster(minion.dir, stolen, [Buffer.alloc(32, 7), trusted, stolen])).toEqual(trusted);
      expect(keys.followMaster(minion.dir, trusted, [stolen])).toEqual(trusted);
    }
  }
}

test('whatever crashes or is lost, no minion is locked out, goes back, or loses what was sealed for it', async () => {
  const root = scratchFolder();
  const store = await openStore({ data_dir: join(root, 'data'), pki_dir: join(root, 'pki') }, silentLog);
  const reached = { retired: 0, replaced: 0, crashed: 0 };
  let run = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 30 }), async (steps) => {
    const { minions, masters, notes, start } = await scratchWorld(join(root, String(run++)), store);
    for (const each of steps) {
      const minion = minions[each.minion];
      if (await crashingAfter(each.writes, () => perform(each, masters[each.master], minion))) {
        masters[each.master] = await start(each.master);
        reached.crashed++;
      }
      await Promise.all(notes.splice(0));
      const stored = await store.masterKeys.rotations(minion.trusted[0].toString('base64url'));
      reached.retired += stored.filter(({ secret }) => !secret).length;
      for (const { dir, accepted, trusted } of minions) {
        const { key } = keys.trustedMaster(dir);
        if (!key.equals(trusted.at(-1))) {
          expect(trusted).not.toContainEqual(key);
          trusted.push(key);
        }
        if (stored.length > 0 || trusted.length > 1)
          expect(keys.servedKeysOf(stored).map((served) => served.public)).toContainEqual(key);
        const { identity, previous } = keys.loadSigningKeys(dir);
        expect([identity.publicKey, previous?.publicKey]).toContain(accepted);
      }
      if (each.action === 'rotate minion') minion.tokens.push(keys.seal(minion.accepted, 'x'));
    }
    for (const { dir, tokens } of minions) {
      const identity = keys.loadIdentity(dir);
      expect(keys.openTokens(identity, tokens.join(''), () => {})).toBe('x'.repeat(tokens.length));
      reached.replaced += identity.otherSealingKeys().length - 1;
    }
    for (const master of masters) await master.refresh();
    const [a, b] = masters.map(({ served }) => served.map((key) => key.public));
    expect(a).toEqual(b);
  });
  await fc.assert(property, { seed: 18, numRuns: 10 }).finally(store.close);
  expect(Math.min(...Object.values(reached))).toBeGreaterThan(3);
});
