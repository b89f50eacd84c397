import { mapping } from '@saltern/values';
import { expect, test } from 'vitest';
import { listenTo, socketOf } from '../support/events.ts';
import { eventually, scratchFleet } from '../support/fleet.ts';

const LIMIT = 3;

/** Each file of `reactions` reacts to the tag that is its key. */
async function reactingFleet(reactions, { files = {}, master = {}, ...options } = {}) {
  const entries = Object.entries(reactions);
  const reactor = entries.map(([tag], index) => ({ [tag]: [`salt://reactor/${index}*.sls`] }));
  const written = Object.fromEntries(entries.map(([, text], index) => [`salt/reactor/${index}.sls`, text]));
  const settings = { reactor, reactor_max_repeats: LIMIT, ...master };
  const fleet = await scratchFleet({ ...options, files: { ...files, ...written }, master: settings });
  const kwargs = (tag, data) => mapping({ tag, data });
  const send = (tag, data = {}) =>
    socketOf(fleet).ask('runner', { fun: 'event.send', args: [], kwargs: kwargs(tag, data), user: 'ops' });
  const logged = (words) => eventually(() => fleet.daemons.master.seen.stderr.includes(words), words);
  return { fleet, send, logged, events: await listenTo(fleet) };
}

const sending = (tag, id = 'a') => `${id}:\n  runner.event.send: [tag: ${tag}]\n`;

test('a loop is stopped and reported, whichever way it takes', async () => {
  const { fleet, send, logged, events } = await reactingFleet(
    {
      direct: sending('direct'),
      doubling: sending('doubling') + sending('doubling', 'b'),
      minion: 'a:\n  local.event.send: [tgt: web1, arg: [minion]]',
      'salt/job/*/ret/*': "{% if data.fun == 'test.echo' %}\na:\n  local.test.echo: [tgt: web1, arg: [x]]\n{% endif %}",
      orchestrated: 'a:\n  runner.state.orchestrate: [mods: again]',
      template: "{% do salt.saltutil.runner('event.send', tag='template') %}",
      'salt/reactor/loop': sending('direct'),
      sign: sending('signed'),
    },
    {
      minions: ['web1'],
      files: { 'salt/again.sls': 'a:\n  salt.function: [name: event.send, tgt: web1, arg: [orchestrated]]' },
    },
  );
  const loopsOf = (index) => events.tagged(/^salt\/reactor\/loop$/).filter(({ file }) => file.includes(`/${index}`));
  await send('direct');
  await logged('Reactor salt://reactor/0.sls is in a loop');
  expect(await events.until(/^salt\/reactor\/loop$/)).toMatchObject({ last_tag: 'direct' });
  // The first, one from each turn, and one from the reaction to the report, which does not begin the loop anew.
  await events.until(/^direct$/, LIMIT + 3);
  await send('sign');
  await events.until(/^signed$/);
  expect([events.tagged(/^direct$/).length, loopsOf(0).length]).toEqual([LIMIT + 3, 1]);

  for (const tag of ['doubling', 'minion', 'orchestrated', 'template']) await send(tag);
  await fleet.salt('web1', 'test.echo', 'x');
  await eventually(() => [1, 2, 3, 4, 5].every((index) => loopsOf(index).length === 1));
  for (const tag of ['minion', 'orchestrated', 'template'])
    expect(events.tagged(RegExp(`^${tag}$`))).toHaveLength(LIMIT + 2);
  await eventually(async () => Object.keys(await fleet.runner('jobs.active')).length === 0);
});

test('a burst of one tag is no loop, and its reactions keep their order', async () => {
  const { send, events } = await reactingFleet({
    burst: 'a:\n  runner.event.send: [tag: seen, data: {n: {{ data.n }} }]',
  });
  const numbers = [...Array(200).keys()];
  for (const n of numbers) await send('burst', { n });
  await events.until(/^seen$/, numbers.length);
  expect(events.tagged(/^seen$/).map(({ n }) => n)).toEqual(numbers);
  expect(events.tagged(/loop/)).toEqual([]);
});

test('a file saved with a BOM and CRLF reacts as any other', async () => {
  const text = '\ufeff{% if data.n %}\r\na:\r\n  runner.event.send:\r\n    - tag: seen/{{ data.n }}\r\n{% endif %}\r\n';
  const { send, events } = await reactingFleet({ saved: text });
  await send('saved', { n: 1 });
  await events.until(/^seen/);
  expect(events.all.map(({ tag }) => tag)).toContain('seen/1');
});

test("a minion's data stays data, and its id is the master's word", async () => {
  const { fleet, logged, events } = await reactingFleet(
    {
      quoted: 'a:\n  runner.event.send: [tag: seen, data: {{ {"by": data.id, "text": data.data.text} | json }}]',
      bare: 'a:\n  runner.test.arg:\n    - text: {{ data.data.text }}',
    },
    { minions: ['web1'] },
  );
  const text = `{{ 6 * 7 }}\n${sending('smuggled', 'b')}`;
  for (const tag of ['bare', 'quoted'])
    await fleet.salt('web1', 'event.send', tag, JSON.stringify({ text, id: 'db1' }));
  expect(await events.until(/^seen$/)).toMatchObject({ by: 'web1', text });
  await logged('reactor/1.sls:3: Text from a minion or a caller is printed here as it is');
  expect(events.tagged(/smuggled/)).toEqual([]);
});

test('faults are logged with file and line, and a full queue drops events', async () => {
  const { fleet, send, logged, events } = await reactingFleet(
    {
      broken: '\n{{ data.nothing }}',
      faulty: `a:\n  local.test.ping: []\nb:\n  runner.no.such: []\n${sending('spared', 'c')}`,
      slow: "{% do salt.cmd.run('sh -c \"until [ -e ' ~ data.flag ~ ' ]; do sleep 0.05; done\"') %}",
      caller: 'a:\n  caller.file.write: [args: [{{ data.path }}, here]]',
    },
    { master: { reactor_worker_hwm: 2 } },
  );
  await send('broken');
  await send('faulty');
  await events.until(/^spared$/);
  for (const words of [
    'reactor/0.sls:2',
    "reactor/1.sls:2: Reaction 'a': Missing arguments: tgt",
    "'b' was not started",
  ])
    await logged(words);

  await send('slow', { flag: `${fleet.root}/go` });
  for (const name of ['one', 'two', 'three']) await send('caller', { path: `${fleet.root}/${name}` });
  await logged("The reactor's queue is full");
  fleet.write({ go: '' });
  await eventually(() => fleet.read('one') && fleet.read('two'));
  expect(fleet.read('three')).toBe('');
  expect((await fleet.runner('reactor.list'))[0]).toEqual({ broken: ['salt://reactor/0*.sls'] });
});

test("a minion's flood costs only its own events", async () => {
  const { fleet, send, logged, events } = await reactingFleet(
    {
      slow: "{% do salt.cmd.run('sh -c \"until [ -e ' ~ data.flag ~ ' ]; do sleep 0.05; done\"') %}",
      noise: '',
      wanted: sending('seen'),
    },
    { minions: ['web1'], master: { reactor_worker_hwm: 2 } },
  );
  await send('slow', { flag: `${fleet.root}/go` });
  await fleet.salt('web1', 'event.send,event.send', 'noise', ',', 'noise');
  await events.until(/^noise$/, 2);
  await send('wanted');
  await logged('drops events, beginning with noise of web1');
  fleet.write({ go: '' });
  await events.until(/^seen$/);
});
