import { once } from 'node:events';
import { get } from 'node:http';
import { mapping } from '@saltern/values';
import { expect, onTestFinished, test } from 'vitest';
import WebSocket from 'ws';
import { scratchApi } from '../support/api.ts';
import { socketOf } from '../support/events.ts';
import { eventually } from '../support/fleet.ts';

async function openStream(url) {
  const response = await new Promise((resolve) => get(url, resolve));
  onTestFinished(() => response.destroy());
  const stream = { response, text: '', ended: new Promise((resolve) => response.on('close', resolve)) };
  response.setEncoding('utf8').on('error', () => {});
  response.on('data', (chunk) => {
    stream.text += chunk;
  });
  stream.tags = () => [...stream.text.matchAll(/^tag: (.*)$/gm)].map(([, tag]) => tag.replace(/\d{20}/, 'JID'));
  return stream;
}

test('a user with narrow rights sees only their own events, and streams end with the token', async () => {
  const { url, send, login, runAs } = await scratchApi({ minions: ['web1'], users: { viewer: ['test.ping'] } });
  const [adminToken, token] = [await login(), await login('viewer')];
  const all = await openStream(`${url}/events?token=${adminToken}`);
  const some = await openStream(`${url}/events?token=${adminToken}&tag=salt/job/*/ret/*&data=false`);
  const own = await openStream(`${url}/events?token=${token}`);
  const webSocket = new WebSocket(`${url.replace('http', 'ws')}/ws/${token}`);
  const messages = [];
  webSocket.on('message', (message) => messages.push(String(message)));
  await once(webSocket, 'open');
  webSocket.send('websocket client ready');

  await runAs('admin', { tgt: '*', fun: 'test.echo', arg: ['a-secret'] });
  await runAs('admin', { client: 'runner', fun: 'event.send', tag: 'deploy/done', data: { a: 'a-secret' } });
  await send('/hook/deploy', { token: adminToken, body: { key: 'a-secret' } });
  await runAs('viewer', { tgt: '*', fun: 'test.ping' });

  await eventually(() => own.tags().includes('salt/job/JID/ret/web1') && some.tags().length === 2);
  await eventually(() => all.text.includes('"return": true, "retcode"') && messages.at(-1)?.includes('/ret/web1'));
  expect(own.tags().filter((tag) => !tag.startsWith('salt/minion/'))).toEqual([
    'salt/job/JID/new',
    'salt/job/JID/ret/web1',
  ]);
  expect(own.text + some.text + messages.join()).not.toContain('a-secret');
  expect(all.tags()).toEqual(expect.arrayContaining(['deploy/done', 'salt/netapi/hook/deploy']));
  expect(all.text).not.toContain(adminToken);
  expect(JSON.parse(messages.at(-1).replace(/^data: /, '')).data).toMatchObject({ id: 'web1', user: 'viewer' });

  const closed = once(webSocket, 'close');
  await send('/logout', { token, body: '' });
  await own.ended;
  expect((await closed)[0]).toBe(1008);
  expect(all.response.closed).toBe(false);
  const refused = await once(new WebSocket(`${url.replace('http', 'ws')}/ws/${token}`), 'error');
  expect(refused[0].message).toContain('401');
});

test('a reader that does not read is dropped, and others go on; a stream also ends when its token expires', async () => {
  const master = { token_expire_user_override: true };
  const { url, send, login, daemon, credentials } = await scratchApi({ master });
  const token = await login();
  const stalled = await openStream(`${url}/events?token=${token}`);
  const reading = await openStream(`${url}/events?token=${token}&data=false`);
  stalled.response.pause();
  const body = JSON.stringify('x'.repeat(1_000_000));
  while (!daemon.seen.stderr.includes('Dropped a reader of events'))
    expect((await send('/hook/large', { token, body })).status).toBe(200);
  await send('/hook/last', { token, body: {} });
  await eventually(() => reading.tags().at(-1) === 'salt/netapi/hook/last');

  const [brief] = (await send('/login', { body: { ...credentials(), token_expire: 1 } })).body.return;
  await (await openStream(`${url}/events?token=${brief.token}`)).ended;
  expect(Date.now()).toBeGreaterThanOrEqual(Math.floor(brief.expire * 1000));
});

test('a value that JSON cannot hold costs no other in the answer, and ends no stream', async () => {
  const { fleet, url, send, login } = await scratchApi();
  const token = await login();
  const stream = await openStream(`${url}/events?token=${token}`);
  const args = [new Map([[[1, 2], 'keyed']]), JSON.parse(`${'['.repeat(300)}${']'.repeat(300)}`), 'other'];
  const call = { kind: 'runner', fun: 'test.arg', args, kwargs: mapping(), user: 'root', isAsync: true };
  const { jid } = await socketOf(fleet).ask('run', call);
  await eventually(() => stream.tags().includes('salt/run/JID/ret'));
  const { status, text } = await send(`/jobs/${jid}`, { token });
  expect(status).toBe(200);
  for (const shown of [stream.text, text]) expect(shown).toMatch(/"\[1, 2]": "keyed".*too deeply.*"other"/);
});
