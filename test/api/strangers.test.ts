import { expect, test } from 'vitest';
import { scratchApi } from '../support/api.ts';

const YAML = { 'Content-Type': 'application/x-yaml' };

test('much YAML is read only for a caller who is known', async () => {
  const { send, login, credentials, runAs } = await scratchApi({ minions: ['web1'] });
  const long = 'x'.repeat(100_000);
  const body = `{client: local, tgt: web1, fun: test.echo, arg: [${long}]}`;
  for (const path of ['/run', '/login', '/nowhere'])
    expect((await send(path, { body, headers: YAML })).status).toBe(413);
  expect((await send('/', { body, headers: YAML, token: await login() })).body.return).toEqual([{ web1: long }]);

  // The argument would be refused for its aliases, had it been read.
  const job = { client: 'local', tgt: 'web1', fun: 'test.arg', arg: [`a=[&m {k: v}, ${'{<<: *m}, '.repeat(5000)}]`] };
  const twice = [job, job].map((low) => ({ ...low, ...credentials(), password: 'wrong' }));
  expect((await send('/run', { body: twice })).status).toBe(401);
  expect((await runAs('admin', job, job)).status).toBe(413);
});

test("a key that a job does not have is refused, unless it is one of Salt's harmless ones", async () => {
  const { runAs } = await scratchApi({ minions: ['web1'] });
  const job = { tgt: 'web1', fun: 'test.ping' };
  for (const stray of [{ test: true }, { kwargs: { test: true } }, { saltenv: 'dev' }, { module_executors: ['sudo'] }])
    expect(await runAs('admin', { ...job, ...stray })).toMatchObject({
      status: 400,
      text: expect.stringContaining('is not an option'),
    });
  expect((await runAs('admin', { ...job, show_jid: true, module_executors: ['direct_call'] })).status).toBe(200);
});

test('a webhook needs a right of its own', async () => {
  const { send, login } = await scratchApi({ users: { viewer: ['test.ping'], ci: [{ '@hook': ['ci/.*'] }] } });
  const statusOf = async (user, path) => (await send(path, { token: await login(user), body: {} })).status;
  expect(await statusOf('viewer', '/hook/ci/build')).toBe(401);
  expect(await statusOf('ci', '/hook/deploy')).toBe(401);
  expect(await statusOf('ci', '/hook/ci/build')).toBe(200);
});
