import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { DIST, launch, scratchFleet } from '../support/fleet.ts';

const LIBRARY = pathToFileURL(join(DIST, 'lib/index.js')).href;

const ROLES = {
  'salt/top.sls': "base:\n{% for role in ['web', 'db', 'cache'] %}  'G@roles:{{ role }}': [{{ role }}]\n{% endfor %}",
  'salt/web.sls': 'web: test.nop',
  'salt/cache.sls': 'cache: test.nop',
  'salt/db.sls': 'db-{{ pillar.port }}: test.nop',
  'pillar/top.sls': "base:\n  'G@roles:db': [db]",
  'pillar/db.sls': 'port: 5432',
};

/** Runs a program of its own, which must also end by itself. */
async function script(body) {
  const code = `import { Caller, LocalClient, keywords } from '${LIBRARY}'; console.log(JSON.stringify(await (async () => { ${body} })()));`;
  const { status, stdout, stderr } = await launch(process.execPath, ['--input-type=module', '-e', code]).ended;
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return JSON.parse(stdout);
}

test.each([true, false])(
  'three grains.append and a highstate in one process apply all three roles (local: %s)',
  async (local) => {
    const fleet = await scratchFleet({ files: ROLES });
    const roots = {
      file_roots: { base: [join(fleet.root, 'salt')] },
      pillar_roots: { base: [join(fleet.root, 'pillar')] },
    };
    const configDir = fleet.configure('app1', local ? roots : {});
    const states = await script(`
    const caller = new Caller(${JSON.stringify({ configDir, local })});
    await caller.cmd('grains.append', 'roles', 'web');
    await caller.function('grains.append', 'roles', 'db');
    await caller.cmd('grains.append', 'roles', 'cache');
    return caller.cmd('state.highstate');`);
    expect(Object.values(states).map(({ __id__, result }) => [__id__, result])).toEqual([
      ['web', true],
      ['db-5432', true],
      ['cache', true],
    ]);
    expect((await fleet.keys()).minions).toEqual(local ? [] : ['app1']);
  },
);

test('Caller takes keywords, tells a failure from an error, and loses no change made side by side', async () => {
  const fleet = await scratchFleet();
  const results = await script(`
    const options = ${JSON.stringify({ configDir: fleet.configure('app1'), settings: { log_level: 'quiet' } })};
    const caller = new Caller(options);
    await Promise.all([1, 2, 3, 4, 5, 6].map((n) => (n % 2 ? caller : new Caller(options)).cmd('grains.append', 'ns', n)));
    return [
      await caller.cmd('grains.get', 'absent', keywords({ default: { a: [1] } })),
      await caller.run('cmd.run', 'echo no; exit 3'),
      await caller.cmd('test.nosuch').catch((error) => error.message),
      (await caller.cmd('grains.get', 'ns')).sort(),
    ];`);
  expect(results).toEqual([
    { a: [1] },
    { return: 'no', retcode: 3, success: false },
    "'test.nosuch' is not available.",
    [1, 2, 3, 4, 5, 6],
  ]);
  expect((await fleet.runner('cache.grains', 'app1')).app1.ns).toHaveLength(6);
});

test('LocalClient gives one result a minion, of one shape, in batches or not', async () => {
  const fleet = await scratchFleet({ minions: ['a', 'b'] });
  await fleet.daemons.b.stop('SIGTERM');
  const [plain, batched, later, byId, nobody] = await script(`
    const client = new LocalClient({ configDir: ${JSON.stringify(fleet.masterDir)} });
    const all = async (results) => {
      const found = [];
      for await (const { jid, ...result } of results) found.push(result);
      return found.sort((x, y) => x.minion.localeCompare(y.minion));
    };
    const job = ['*', 'cmd.run', ['echo $WORD'], { kwargs: { env: { WORD: 'hi' } } }];
    return [
      await all(client.cmdIter(...job)),
      await all(client.cmdIter(...job.slice(0, 3), { ...job[3], batch: 1 })),
      await all(client.results(await client.cmdAsync(...job))),
      await client.cmd(['a'], 'test.ping'),
      await client.cmd('nobody', 'test.ping'),
    ];`);
  expect(plain).toEqual([
    { minion: 'a', condition: 'returned', return: 'hi', retcode: 0, success: true },
    {
      minion: 'b',
      condition: 'not_connected',
      return: 'Minion did not return. [Not connected]',
      retcode: 1,
      success: false,
    },
  ]);
  expect([batched, later, byId, nobody]).toEqual([plain, plain, { a: true }, {}]);
});
