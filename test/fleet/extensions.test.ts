import { join } from 'node:path';
import { expect, test } from 'vitest';
import { extensionsPage } from '../../scripts/reference/extending.mjs';
import { listenTo } from '../support/events.ts';
import { eventually, scratchFleet } from '../support/fleet.ts';
import { scratchMinion } from '../support/scratch-minion.ts';

const REFERENCE = extensionsPage().parts.join('\n');
const FURTHER_KIND = /```ts\n\/\/ (_(?:runners|pillar|tops|renderers|beacons|returners|output)\/\S+)\n(.*?)```/gs;
const EXAMPLES = Object.fromEntries(
  Array.from(REFERENCE.matchAll(FURTHER_KIND), ([, path, code]) => [`salt/${path}`, code]),
);
const RACKS = { ext_pillar: [{ racks: 'north' }], master_tops: { racks: {} } };
const TREE = { ...EXAMPLES, 'salt/racked.sls': '#!jinja|lines\n{{ pillar.rack }}\n' };

const namesIn = (results) => Object.values(results).map(({ name }) => name);

test("a master runs the reference's extensions only after its own sync, and in no daemon", async () => {
  const fleet = await scratchFleet({
    files: {
      ...TREE,
      'salt/_runners/jobs.js': `const { defineRunner } = require('saltern');
        exports.active = defineRunner({ doc: '', run: () => 'replaced' });
        exports.pid = defineRunner({ doc: '', run: () => process.pid });`,
      'salt/_pillar/count.js': 'let seen = 0; exports.default = { compile: () => ({ seen: ++seen }) };',
    },
    master: { ...RACKS, ext_pillar: [...RACKS.ext_pillar, { count: null }], disable_runners: ['survey'] },
    minions: ['web1'],
  });
  await fleet.ask('web1', 'saltutil.sync_all');
  expect((await fleet.run('salt-run', 'stock.count')).stderr).toContain("'stock.count' is not available.");
  expect((await fleet.ask('web1', 'pillar.items')).web1._errors[0]).toContain('no such ext_pillar');
  expect((await fleet.salt('--out=ids', 'web1', 'test.ping')).stderr).toContain('Invalid outputter ids');

  expect(await fleet.runner('saltutil.sync_all')).toMatchObject({
    pillar: ['pillar.count', 'pillar.racks'],
    tops: ['tops.racks'],
  });
  expect(await fleet.runner('stock.count', 'target=web*')).toBe(1);
  expect((await fleet.run('salt-run', 'stock.count', 'colour=red')).status).toBe(1);
  expect(await fleet.runner('jobs.active')).toEqual({});
  expect(await fleet.runner('jobs.pid')).not.toBe(fleet.daemons.master.child.pid);
  expect((await fleet.run('salt-run', 'survey.hash', '*', 'test.ping')).stderr).toContain('disable_runners');
  expect(namesIn((await fleet.ask('web1', 'state.apply')).web1)).toEqual(['north-web1']);
  expect((await fleet.ask('web1', 'pillar.items')).web1).toEqual({ rack: 'north-web1', seen: 1 });
  expect((await fleet.salt('--out=ids', 'web1', 'test.ping')).stdout).toBe('web1\n');
});

test('a minion hands results to returners, and follows a beacon once it is synced', async () => {
  const fleet = await scratchFleet({
    files: {
      ...EXAMPLES,
      'spool/a': '',
      'salt/_returners/crash.js': 'exports.default = { send: () => process.exit(3) };',
    },
  });
  const minion = fleet.startMinion('web1', {
    logbook_file: join(fleet.root, 'logbook'),
    beacons: { spool: [{ folder: join(fleet.root, 'spool') }] },
  });
  const logged = () => fleet.lines('logbook').map((line) => JSON.parse(line));
  await fleet.untilUp('web1');
  expect(await fleet.ask('web1', 'test.ping', '--return', 'logbook')).toEqual({ web1: true });
  await eventually(() => minion.seen.stderr.includes("The returner 'logbook' is not available"));
  const events = await listenTo(fleet);

  await fleet.ask('web1', 'saltutil.sync_all');
  expect(await fleet.ask('web1', 'test.echo', 'text=hi', '--return', 'nosuch,logbook,crash')).toEqual({ web1: 'hi' });
  // A returner gets the result after the master.
  await expect
    .poll(logged)
    .toMatchObject([
      { id: 'web1', fun: 'test.echo', fun_args: [{ text: 'hi' }], return: 'hi', retcode: 0, success: true },
    ]);
  await fleet.call('web1', '--return=logbook', 'test.false');
  expect(logged()[1]).toMatchObject({ fun: 'test.false', return: false });
  await fleet.ask(
    'web1',
    'schedule.add',
    'beat',
    'function=test.version',
    'hours=1',
    'run_on_start=True',
    'returner=logbook',
  );
  await eventually(() => logged()[2]?.fun === 'test.version');

  fleet.write({ 'spool/b': '' });
  await eventually(() => events.tagged(/^salt\/beacon\/web1\/spool\/grown/).some(({ count }) => count === 2));
  expect((await fleet.ask('web1', 'beacons.list_available', 'return_yaml=False')).web1).toContain('spool');
});

test("an orchestration's `ret` adds to the minion's `return`, and `disable_returners` holds", async () => {
  const noting = (name) =>
    `exports.default = { send: ({ fun }) => require('node:fs').appendFileSync('ROOT/notes', '${name} ' + fun + '\\n') };`;
  const fleet = await scratchFleet({
    files: {
      ...Object.fromEntries(['always', 'asked', 'banned'].map((name) => [`salt/_returners/${name}.js`, noting(name)])),
      'salt/orch.sls': "test.true:\n  salt.function: [tgt: web1, ret: 'asked,banned']",
    },
  });
  fleet.startMinion('web1', { return: 'always', disable_returners: ['banned'] });
  await fleet.untilUp('web1');
  await fleet.ask('web1', 'saltutil.sync_returners');
  await eventually(() => fleet.read('notes'));
  await fleet.runner('state.orchestrate', 'orch');
  await expect
    .poll(() => fleet.lines('notes'))
    .toEqual(['always saltutil.sync_returners', 'asked test.true', 'always test.true']);
});

test('without a master, a minion has its own pillars and tops', async () => {
  const { call } = await scratchMinion(TREE, RACKS);
  expect(await call('saltutil.sync_all')).not.toHaveProperty('runners');
  expect(namesIn(await call('state.apply'))).toEqual(['north-minion1']);
});

test.each([
  [{ renderer_blacklist: ['lines'] }, {}, "disallowed by the setting 'renderer_blacklist'"],
  [{ renderer_whitelist: ['jinja'] }, {}, "disallowed by the setting 'renderer_whitelist'"],
  [{ disable_renders: ['lines'] }, {}, "'disable_renders' forbids the renderer 'lines'"],
  [{ extmod_blacklist: { renderers: ['lines'] } }, {}, "The renderer 'lines' is not available"],
  [{}, { 'salt/_renderers/lines.ts': 'export const other = 1;' }, 'not made by defineRenderer'],
  [
    {},
    { 'salt/_renderers/lines.ts': 'export default {\n  render: () => null.x };' },
    '_renderers/lines.ts:2: Cannot read',
  ],
  [{}, { 'salt/_renderers/jinja.ts': '\nthrow new Error("No");' }, 'Failed to load _renderers/jinja.ts:2: No'],
])('with %j and %j a renderer says why it cannot be used', async (settings, files, reason) => {
  const { call } = await scratchMinion({ ...EXAMPLES, 'salt/a.sls': '#!jinja|lines\na\n', ...files }, settings);
  await call('saltutil.sync_renderers');
  expect(String(await call('state.apply', 'a'))).toContain(reason);
});

test.each([
  ['throw new Error("The password is x")', true, 'Please see master log'],
  ['throw new Error("The password is x")', false, '_pillar/racks.js:1: The password is x'],
  ['return', false, 'It must return an object'],
])('an external pillar that does `%s` fails the pillar', async (body, pillar_safe_render_error, reason) => {
  const files = { 'salt/_pillar/racks.js': `exports.default = { async compile() { ${body} } };` };
  const { call } = await scratchMinion(files, { ext_pillar: RACKS.ext_pillar, pillar_safe_render_error });
  await call('saltutil.sync_pillar');
  expect(String((await call('pillar.items'))._errors)).toContain(reason);
});
