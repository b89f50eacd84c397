// Stands between a Salt minion and its master on 127.0.0.2. When it is stopped, it prints what passed, with their keys.
import { privateDecrypt } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { Request, Router, Subscriber } from 'zeromq';
import { AesKey } from '../../packages/fleet/gateway/src/wire/aes-key.ts';
import { decode, encode } from '../../packages/fleet/gateway/src/wire/msgpack.ts';

const MASTER = '127.0.0.2';
const [exchanges, publications] = [[], []];
const read = (path) => readFileSync(path, 'utf8');
const only = (mapping, ...names) => new Map([...mapping].filter(([name]) => names.includes(name)));

async function relayRequests() {
  const front = new Router();
  await front.bind('tcp://127.0.0.1:4506');
  for await (const [peer, blank, request] of front) {
    const back = new Request();
    back.connect(`tcp://${MASTER}:4506`);
    await back.send(request);
    const [answer] = await back.receive();
    back.close();
    exchanges.push({ request, answer });
    await front.send([peer, blank, answer]);
  }
}

async function hearPublications() {
  createServer((minion) => pipeline(minion, connect(4505, MASTER), minion, () => {})).listen(4505, '127.0.0.1');
  const subscriber = new Subscriber();
  subscriber.connect(`tcp://${MASTER}:4505`);
  subscriber.subscribe();
  for await (const [publication] of subscriber) publications.push(publication);
}

/** Grains and settings describe the recording host, so most are cut. Every other message is kept byte for byte. */
function withoutHost(request, load, key) {
  if (!load.has('grains') && !load.has('opts')) return request;
  if (load.has('grains')) load.set('grains', only(load.get('grains'), 'id', 'role', 'saltversion', 'saltversioninfo'));
  if (load.has('opts')) load.set('opts', only(load.get('opts'), 'id', 'saltenv'));
  return encode(decode(request).set('load', key.seal(load)));
}

function print() {
  const minionKey = read('/var/minions/web1/etc/salt/pki/minion/minion.pem');
  const kept = {};
  let key;
  for (const { request, answer } of exchanges) {
    const envelope = decode(request);
    const isClear = envelope.get('enc') === 'clear';
    const load = isClear ? envelope.get('load') : decode(key.open(envelope.get('load')));
    const aes = isClear && decode(decode(answer).get('load')).get('aes');
    if (aes) key = new AesKey(privateDecrypt(minionKey, aes).toString());
    const details = isClear
      ? [aes ? 'accepted' : 'pending', load.has('token') && 'again']
      : ['path', 'prefix', 'fun', 'tag'].map((name) => load.get(name)).concat(load.get('loc') > 0 && 'end');
    const name = [load.get('cmd'), ...details].filter(Boolean).join(' ');
    const isOfNoInterest =
      /^_return (cp|mine|event|saltutil)\./.test(name) || (load.get('jid') === 'req' && name in kept);
    if (isOfNoInterest) continue;
    kept[name] ??= [withoutHost(request, load, key), answer].map((bytes) => bytes.toString('base64'));
  }
  const jobs = {};
  for (const publication of publications) {
    const fun = String(decode(key.open(decode(publication).get('load'))).get('fun'));
    if (/^(test|state)\./.test(fun)) jobs[fun] ??= publication.toString('base64');
  }
  const about = 'What Salt 3006.0 sent, by test/migration/record.sh. The keys were made for this and guard nothing.';
  const masterKey = read('/etc/salt/pki/master/master.pem');
  console.log(JSON.stringify({ about, masterKey, minionKey, exchanges: kept, jobs }, null, 2));
  process.exit();
}

void relayRequests();
void hearPublications();
process.on('SIGTERM', print);
