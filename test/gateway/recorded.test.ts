import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { mapping, toPlain } from '@saltern/values';
import { expect, test } from 'vitest';
import { eventually } from '../support/fleet.ts';
import {
  exchange,
  gatewayFleet,
  readAnswer,
  readPublication,
  readWelcome,
  recorded,
  recordedKey,
  recordedLoad,
  StandIn,
  send,
} from './stand-in.ts';

/** The trees that Salt's master had. */
const FILES = {
  'salt/top.sls': "base: {'*': [app]}\n",
  'pillar/top.sls': "base: {'*': [app]}\n",
  'pillar/app.sls': 'secret: of {{ grains.id }}\nrelease: 1.0\n',
  'salt/app.jinja': '{{ pillar.secret }} {{ pillar.release }}\n',
  'salt/app.sls': '/out/{{ grains.id }}: {file.managed: [source: salt://app.jinja, template: jinja, makedirs: true]}\n',
  'salt/d/text': 'hello\n',
  'salt/d/bytes': Buffer.of(0xff, 0, 0xfe),
};

/** Leaves out what tells of the master's own disk and clock. */
function comparable(answer) {
  if (!(answer instanceof Map)) return answer;
  if (answer.has('stat')) return [answer.get('rel'), answer.get('stat')[0] & 0o170700, answer.get('stat')[6]];
  return answer.has('gzip') ? new Map(answer).set('data', gunzipSync(answer.get('data'))) : answer;
}

test("a recorded minion's sign-ins, byte for byte, get the answers that Salt's master gave", async () => {
  const fleet = await gatewayFleet({ master: { auto_accept: false } });
  async function compare(name) {
    const { request, answer } = exchange(name);
    const [ours, salts] = [readWelcome(await send(fleet, request)), readWelcome(answer)];
    const { aes, sig, key, ...same } = salts;
    expect(ours).toMatchObject(aes ? { ...same, publish_port: fleet.publish_port } : same);
    return ours;
  }
  expect(await compare('_auth pending')).toMatchObject({ ret: true });
  await fleet.run('salt-key', '-ya', 'web1');
  await compare('_auth accepted');
  expect((await compare('_auth accepted again')).token).toBeInstanceOf(Buffer);

  const impostor = new StandIn(fleet, 'other');
  impostor.id = 'web1';
  expect(await impostor.signIn()).toMatchObject({ ret: false });
  await fleet.run('salt-key', '-yr', 'web1', '--include-accepted');
  expect(await new StandIn(fleet).signIn()).toMatchObject({ ret: false });
});

test("each recorded request gets the answer that Salt's master gave", async () => {
  const fleet = await gatewayFleet({ files: FILES });
  mkdirSync(join(fleet.root, 'salt/d/empty'));
  symlinkSync('text', join(fleet.root, 'salt/d/link'));
  const minion = new StandIn(fleet);
  await minion.signIn();
  const names = Object.keys(recorded.exchanges).filter((name) => !name.startsWith('_auth'));
  expect(names.length).toBeGreaterThan(25);
  for (const name of names) {
    const salts = readAnswer(exchange(name).answer, recordedKey, recordedLoad(name).get('nonce'));
    expect.soft(comparable(await minion.askOnce(name)), name).toEqual(comparable(salts));
  }
});

test("a job is published as Salt's master did, and the recorded return is its result", async () => {
  const fleet = await gatewayFleet();
  const minion = await new StandIn(fleet).start();
  async function run(funs, ...args) {
    const asking = fleet.ask('web1', funs, ...args);
    const job = await eventually(() => minion.jobs.pop());
    const salts = readPublication(Buffer.from(recorded.jobs[funs], 'base64'), recordedKey);
    const own = {
      jid: job.get('jid'),
      serial: job.get('serial'),
      user: job.get('user'),
      tgt: ['web1'],
      tgt_type: 'list',
    };
    expect(job).toEqual(new Map([...salts, ...mapping(own)]));
    await minion.ask(`_return ${funs}`, { jid: own.jid });
    expect(await asking).toEqual({ web1: toPlain(recordedLoad(`_return ${funs}`).get('return')) });
    return (await fleet.runner('jobs.list_job', own.jid)).Result.web1.retcode;
  }
  expect(await run('state.apply')).toBe(0);
  expect(await run('test.arg_type', '1.0', 'name=x')).toBe(0);
  expect(await run('test.ping,test.retcode', ',', '3')).toBe(3);
});
