import { identityFrom } from '@saltern/keys';
import { sessionAs } from '../support/bus.ts';
import { eventually, scratchFleet } from '../support/fleet.ts';

export const KEY_FILES = ['master', 'store'].map((name) => `master/etc/salt/pki/master/saltern-${name}.key`);

/** Two real masters on one new database. Minions and their files are in the folder of `a`. */
export async function scratchCluster(server, settings = {}) {
  const store = await server.newDatabase();
  const a = await scratchFleet({ master: { store, ...settings } });
  const files = Object.fromEntries(KEY_FILES.map((file) => [file, a.read(file)]));
  const b = await scratchFleet({ files, master: { store, ...settings } });
  return {
    store,
    a,
    b,
    /** A real daemon that tries these masters in order. */
    startMinion: (id, ...masters) =>
      a.startMinion(id, {
        master: masters.map(({ port }) => `127.0.0.1:${port}`),
        master_type: 'failover',
        master_alive_interval: 1,
      }),
    /** The command of a job that logs its minion's start, and ends when the file `open` is there. */
    gated: `echo {{ grains.id }} >>${a.root}/log; until [ -e ${a.root}/open ] || [ ! -d ${a.root} ]; do sleep 0.05; done`,
  };
}

/** A minion whose every message the test sends itself. `join` gives a ready session on a master. */
export function puppet(id) {
  const identity = identityFrom();
  const offers = [];
  const signIn = (master) => sessionAs(master, id, { identity, role: 'daemon', onJob: (job) => offers.push(job.jid) });
  return {
    identity,
    offers,
    signIn,
    async join(master, held = []) {
      const session = await signIn(master);
      await session.request('ready', { held });
      return session;
    },
    offered: (jid) => eventually(() => offers.includes(jid), `the offer to ${id}`),
  };
}

export const claim = async (session, jid) => (await session.request('claim', { jid })).granted;
export const finish = (session, jid, value = true) => session.request('return', { jid, result: { value, retcode: 0 } });
