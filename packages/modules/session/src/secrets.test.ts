import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Plain } from '@saltern/values';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../test/support/scratch-minion.ts';

const OWN_STATE = `
import { arg, defineState, settled, z } from 'saltern';

export const session = defineState({
  doc: 'Logs in to a service.',
  args: z.object({ name: arg.text.describe('The URL.'), login: arg.list(arg.text).describe('User and password.') }),
  inspect: async ({ name, login }) => (await fetch(name, { method: 'POST', body: login.join(':') })).text(),
  plan: (_args, answer) => settled(answer),
});`;

test.each([false, true])(
  "a user's own state inspects with a sealed password from a list (test=%s)",
  async (preview) => {
    const logins: string[] = [];
    const server = createServer(async (request, response) => {
      logins.push(Buffer.concat(await request.toArray()).toString());
      response.end(`Welcome, ${logins.at(-1)}`);
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const { call } = await scratchMinion({
      'pillar/top.sls': "base: {'*': [api]}",
      'pillar/api.sls': "password: {{ 'hunter2' | seal }}",
      'salt/top.sls': "base: {'*': [api]}",
      'salt/_states/rest.js': OWN_STATE,
      'salt/api.sls': `
http://127.0.0.1:${(server.address() as AddressInfo).port}/:
  rest.session:
    - login: [admin, '{{ pillar.password }}']`,
    });
    const results = await call('state.apply', keywords({ test: preview }));
    expect(logins).toEqual(['admin:hunter2']);
    expect(Object.values(results as object)).toMatchObject([{ result: true, comment: 'Welcome, admin:<redacted>' }]);
  },
);

test('a secret at any place in the arguments of a state reaches no return and no log', async () => {
  const { call, run, logged, root } = await scratchMinion({ 'salt/made.sls': '' });
  const token = (await call('secret.seal', 'hunter2')) as string;
  const text = fc.constantFrom(
    token,
    `a${token}b`,
    `__slot__:salt:test.echo(${token})`,
    `__slot__:salt:file.read(/${token})`,
  );
  const { value } = fc.letrec<{ value: Plain }>((tie) => ({
    value: fc.oneof({ maxDepth: 2 }, text, fc.array(tie('value'), { maxLength: 2 }), fc.record({ key: tie('value') })),
  }));
  const state = fc.record({
    fun: fc.constantFrom(
      'test.configurable_test_state',
      'test.check_pillar',
      'module.run',
      'file.exists',
      'nosuch.thing',
    ),
    args: fc.dictionary(
      fc.constantFrom(
        'name',
        'comment',
        'warnings',
        'present',
        'test.arg',
        'creates',
        'retry',
        'umask',
        'saltenv',
        'typo',
      ),
      value,
      { minKeys: 1, maxKeys: 3, noNullPrototype: true },
    ),
  });
  let redactions = 0;
  const staysIn = fc.asyncProperty(state, async ({ fun, args }) => {
    const data = { id: { [fun]: Object.entries(args).map(([name, each]) => ({ [name]: each })) } };
    writeFileSync(`${root}/salt/made.sls`, `#!json\n${JSON.stringify(data)}`);
    // A retry would wait, and a preview only tells of it.
    const told = JSON.stringify([
      await run('state.apply', 'made', keywords({ test: 'retry' in args })),
      logged.splice(0),
    ]);
    expect(told).not.toContain('hunter2');
    if (told.includes('<redacted>')) redactions++;
  });
  await fc.assert(staysIn, { seed: 8, numRuns: 150 });
  expect(redactions).toBeGreaterThan(30);
});

test('plaintext that looks like a token passes through a template as it is', async () => {
  const { call, root } = await scratchMinion({ 'salt/made.sls': '' });
  const [odd, plain] = [await call('secret.seal', 'a sealed:v1:abc'), await call('secret.seal', 'hunter2')];
  const name = `${root}/file`;
  const args = `[template: jinja, contents: '{{ odd }} ${plain}', context: {odd: '${odd}'}]`;
  writeFileSync(`${root}/salt/made.sls`, `#!yaml\n${name}: {file.managed: ${args}}`);
  await call('state.apply', 'made');
  expect(readFileSync(name, 'utf8')).toBe('a sealed:v1:abc hunter2\n');
});
