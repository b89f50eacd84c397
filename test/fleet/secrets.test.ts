import { once } from 'node:events';
import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, scratchFleet } from '../support/fleet.ts';

const REST_STATE = `import { arg, defineState, settled, z } from 'saltern';

export const present = defineState({
  doc: 'The service has this queue.',
  args: z.object({ name: arg.text, url: arg.text, login: arg.list(arg.text) }),
  async inspect({ name, url, login }) {
    const headers = { authorization: 'Basic ' + Buffer.from(login.join(':')).toString('base64') };
    return { headers, status: (await fetch(url + name, { headers })).status };
  },
  plan({ name, url, login }, { headers, status }) {
    if (status === 200) return settled('Logged in as ' + login.join(' with '));
    return { steps: [{ url: url + name, headers, changes: { [name]: status } }], would: 'Would add it', did: 'Added it' };
  },
  apply: async ({ url, headers }) => ({ failed: !(await fetch(url, { method: 'PUT', headers })).ok }),
});
`;

test("a state of one's own logs in to a REST service with a sealed password that it is given inside a list", async () => {
  const seen = [];
  const server = createServer(({ method, headers }, response) => {
    seen.push(`${method} ${Buffer.from(headers.authorization.slice(6), 'base64')}`);
    response.writeHead(method === 'PUT' || seen.some((line) => line.startsWith('PUT')) ? 200 : 404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const fleet = await scratchFleet({
    minions: ['web1'],
    files: {
      'pillar/top.sls': "base: {'*': [rest]}",
      'pillar/rest.sls': "password: {{ 'plum-4471' | seal }}",
      'salt/_states/queue.ts': REST_STATE,
      'salt/top.sls': "base: {'*': [orders]}",
      'salt/orders.sls': `orders:\n  queue.present:\n    - url: http://127.0.0.1:${server.address().port}/\n    - login: [admin, "{{ pillar.password }}"]`,
    },
  });
  const apply = async (...args) => Object.values((await fleet.ask('web1', 'state.apply', ...args)).web1)[0];
  expect(await apply('test=True')).toMatchObject({ result: null, changes: { orders: 404 } });
  expect(await apply()).toMatchObject({ result: true, comment: 'Added it' });
  expect(await apply()).toMatchObject({ result: true, comment: 'Logged in as admin with <redacted>' });
  expect(seen).toEqual(['GET', 'GET', 'PUT', 'GET'].map((method) => `${method} admin:plum-4471`));
});

/** Each takes a text that holds the token, and a path to write to. Many fail on purpose, as errors quote their input. */
const PLACES = [
  (text) => ['cmd.run', { name: `echo ${text}; echo ${text} >&2; exit 3` }],
  (text, path) => ['cmd.run', { name: `echo "$A" | tee ${path}`, env: [{ A: text }] }],
  (text) => ['cmd.run', { name: 'cat', stdin: text, output_loglevel: 'debug' }],
  (text) => ['cmd.run', { name: 'true', cwd: `/absent/${text}` }],
  (text) => ['cmd.run', { name: 'true', runas: text }],
  (text) => ['cmd.run', { name: `echo changed=yes comment=${text}`, stateful: true }],
  (text) => ['cmd.run', { name: 'true', timeout: text }],
  (text) => ['cmd.run', { name: 'true', unknown: { deep: [{ er: text }] } }],
  (text) => ['cmd.run', { name: 'false', unless: `echo ${text}; false`, check_cmd: [`echo ${text}; false`] }],
  (text) => ['test.nop', { onlyif: [{ fun: 'test.echo', text }, { fun: text }] }],
  (text) => ['test.configurable_test_state', { comment: text, warnings: [text] }],
  (text) => ['test.show_notification', { text: `__slot__:salt:test.echo(${text}) ~ -more` }],
  (text) => ['test.show_notification', { text: `__slot__:salt:file.read(/absent/${text})` }],
  (text) => ['module.run', { 'test.arg': [[{ nested: { key: [text] } }]] }],
  (text) => ['module.run', { 'log.error': [text] }],
  (text, path) => ['file.managed', { name: path, contents: ['first', text] }],
  (text, path) => ['file.managed', { name: path, contents: text, check_cmd: 'cat; false; echo' }],
  (text, path) => [
    'file.managed',
    { name: path, source: 'salt://value.j2', template: 'jinja', context: { value: { a: [text] } } },
  ],
  (text, path) => [
    'file.managed',
    { name: path, source: 'salt://broken.j2', template: 'jinja', context: { value: text } },
  ],
  (text, path) => ['file.managed', { name: path, contents: 'x', mode: text }],
  (text, path) => ['file.managed', { name: path, source: `salt://${text}` }],
  (_text, path) => ['file.managed', { name: path, contents_pillar: 'secret' }],
  (_text, path) => ['file.managed', { name: path, contents: 'no secret now' }],
  (text, path) => ['file.append', { name: path, text }],
  (text, path) => ['file.replace', { name: path, pattern: '^.+$', repl: text, backup: false, ignore_if_missing: true }],
  (text, path) => ['file.serialize', { name: path, serializer: 'json', dataset: { a: [{ b: text }] } }],
  (text, path) => ['file.symlink', { name: `${path}.link`, target: text }],
  (text, path) => ['ini.options_present', { name: `${path}.ini`, sections: { db: { password: text } } }],
];

const AROUND = [{}, {}, { parallel: true }, { retry: { attempts: 2, interval: 0 } }, { fire_event: true }];

function filesUnder(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  return paths.filter((path) => lstatSync(path, { throwIfNoEntry: false })?.isFile());
}

test('a secret at random places in states reaches no return, event, log, cache or store', async () => {
  const secret = 'quince-90417';
  const fleet = await scratchFleet({
    master: { log_level: 'trace' },
    files: {
      'pillar/top.sls': "base: {'*': [secret]}",
      'pillar/secret.sls': `secret: {{ '${secret}' | seal }}`,
      'salt/value.j2': '{{ value }} {{ pillar.secret }}',
      'salt/broken.j2': '{{ {}[value] }}',
      'out/.keep': '',
    },
  });
  fleet.startMinion('web1', { log_level: 'trace', state_events: true });
  await fleet.untilUp('web1');
  const events = fleet.start('salt-run', 'state.event');
  await eventually(() => fleet.runner('event.send', 'ready').then(() => events.seen.stdout));

  const placement = fc.tuple(
    fc.constantFrom('', 'pre-'),
    fc.constantFrom('', '-post'),
    fc.nat(3),
    fc.constantFrom(...AROUND),
  );
  const orders = fc.sample(fc.shuffledSubarray(PLACES, { minLength: PLACES.length }), { seed: 11, numRuns: 6 });
  const shown = [];
  for (const [round, places] of orders.entries()) {
    const choices = fc.sample(placement, { seed: round, numRuns: places.length });
    const states = places.map((place, index) => {
      const [before, after, file, around] = choices[index];
      const [fun, args] = place(`${before}{{ pillar.secret }}${after}`, join(fleet.root, `out/${file}`));
      return [
        `s${index}`,
        { [fun]: Object.entries({ ...args, ...around }).map(([name, value]) => ({ [name]: value })) },
      ];
    });
    fleet.write({ 'salt/random.sls': JSON.stringify(Object.fromEntries(states), null, 1) });
    const { stdout, stderr } = await fleet.salt(
      '--out=json',
      'web1',
      'state.apply',
      'random',
      `test=${round % 3 === 1}`,
    );
    expect(Object.keys(JSON.parse(stdout).web1)).toHaveLength(PLACES.length);
    shown.push(stdout, stderr);
  }
  expect((await fleet.ask('web1', 'secret.seal', secret)).web1).toMatch(/^sealed:v1:/);
  await eventually(() => /ret\/web1.*secret\.seal/.test(events.seen.stdout));

  expect(shown.join()).toContain('<redacted>');
  expect(filesUnder(join(fleet.root, 'out')).some((path) => readFileSync(path).includes(secret))).toBe(true);
  const printed = [...shown, events.seen.stdout, fleet.daemons.master.seen.stderr, fleet.daemons.web1.seen.stderr].join(
    '\n',
  );
  expect(printed.split('\n').filter((line) => line.includes(secret))).toEqual([]);
  const kept = [...filesUnder(fleet.masterDir), ...filesUnder(join(fleet.root, 'web1'))];
  expect(kept.filter((path) => readFileSync(path).includes(secret))).toEqual([]);
});
