// Minions that say to a master all that real ones do, and run nothing.
import { setTimeout as sleep } from 'node:timers/promises';
import { fetchMasterKey } from '@saltern/bus';
import { grainsOf, highstateOf, MINE_QUERY, mineOf } from './swarm-data.mjs';
import { identityOf, Session } from './swarm-session.mjs';

const HEARTBEAT_MS = 15_000;
const STARTS_A_SECOND = 1000;
/** From one address there are only 28,000 ports. */
const LOOPBACK_ADDRESSES = 16;

async function runHighstate(session, jid, { id, number }) {
  await session.signedIn;
  await session.request('grains', { grains: grainsOf(id, number), recompile: false });
  await session.request('pillar', { jid, mode: 'refresh', mayBeCached: true });
  await session.request('tops', { jid, leaveFile: false });
  await session.request('find', { jid, saltenv: 'base', path: 'site.sls' });
  await session.request('readMine', MINE_QUERY);
  return { value: highstateOf(id), retcode: 0, outputter: 'highstate', isPreview: false };
}

/**
 * A daemon answers a ping by itself, and claims any other job for a process. A state run has a session of its own, as
 * that process would. Any other function answers true.
 */
async function runJob(daemon, offer, minion) {
  const [jid, fun] = [offer.get('jid'), offer.get('calls')[0].get('fun')];
  if (fun !== 'test.ping') {
    if (!(await daemon.request('claim', { jid })).get('granted')) return;
    await daemon.request('started', { jid, pid: process.pid });
  }
  if (!fun.startsWith('state.')) return daemon.request('return', { jid, result: { value: true, retcode: 0 } });
  const session = new Session({ ...minion, role: 'call' });
  const result = await runHighstate(session, jid, minion)
    .catch((error) => ({ value: [error.message], retcode: 1 }))
    .finally(() => session.socket.destroy());
  await daemon.request('return', { jid, result });
}

async function stayConnected(minion) {
  const onJob = (offer) => runJob(session, offer, minion).catch(() => {});
  const session = new Session({ ...minion, role: 'daemon', onJob });
  const heartbeat = setInterval(() => session.heartbeat(), HEARTBEAT_MS);
  try {
    await session.signedIn;
    await session.request('grains', { grains: grainsOf(minion.id, minion.number), recompile: minion.own.isFresh });
    minion.own.isFresh = false;
    const ready = await session.request('ready', { held: [], reportsDrift: true });
    if (ready.get('isNew')) await session.request('changeMine', mineOf(minion.number));
    await session.closed;
  } finally {
    clearInterval(heartbeat);
    session.socket.destroy();
  }
}

async function keyOf(master) {
  master.fetching ??= fetchMasterKey(master.host, master.port + 1).catch(async (error) => {
    await sleep(200);
    master.fetching = undefined;
    throw error;
  });
  master.key = await master.fetching;
}

/** `masters` have a host and a port each. A daemon that has just started asks for a new pillar. It never ends. */
export async function simulate(id, number, masters, isFresh = true) {
  const [identity, own] = [identityOf(id), { isFresh }];
  for (let attempt = number; ; attempt++) {
    const master = masters[attempt % masters.length];
    const localAddress = master.host === '127.0.0.1' ? `127.0.0.${1 + (number % LOOPBACK_ADDRESSES)}` : undefined;
    await keyOf(master)
      .then(() => stayConnected({ master, localAddress, id, number, identity, own }))
      .catch(() => {});
    await sleep(500 + Math.random() * 3000);
  }
}

export async function startSimulated(numbers, { prefix, master, port, areFresh }) {
  const masters = master.split(',').map((each) => {
    const [host, own = port] = each.split(':');
    return { host, port: Number(own) };
  });
  for (const [index, number] of numbers.entries()) {
    void simulate(`${prefix}${number}`, number, masters, areFresh);
    if (index % (STARTS_A_SECOND / 10) === 0) await sleep(100);
  }
}

/** Ends the process. */
export async function readMineAtOnce(numbers, { prefix, port, query }) {
  const master = { host: '127.0.0.1', port };
  await keyOf(master);
  const sessions = numbers
    .map((number) => `${prefix}${number}`)
    .map((id) => new Session({ master, id, identity: identityOf(id), role: 'call' }));
  await Promise.all(sessions.map(({ signedIn }) => signedIn));
  const replies = await Promise.all(sessions.map((session) => session.request('readMine', query)));
  process.exit(replies.every((reply) => reply.get('entries').size > 0) ? 0 : 1);
}
