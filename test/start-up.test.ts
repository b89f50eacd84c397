import { execFile } from 'node:child_process';
import {
  cpSync,
  existsSync,
  linkSync,
  readdirSync,
  readFileSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { isKnownNode } from '../scripts/build/start/node-tuning.mjs';
import { DIST } from './support/fleet.ts';
import { scratchFolder } from './support/scratch.ts';

/** A copy of the built commands, without their caches. */
function installation(files = {}) {
  const minion = 'id: minion1\nroot_dir: ROOT\nenable_fqdns_grains: false\nfile_roots: {base: [ROOT/salt]}';
  const root = scratchFolder({ minion, ...files });
  const filter = (path: string): boolean => !path.includes('.cache');
  for (const folder of ['app', 'bin']) cpSync(join(DIST, folder), join(root, folder), { recursive: true, filter });
  const node = async (...argv: string[]) =>
    (await promisify(execFile)(process.execPath, argv, { env: { ...process.env, NODE_OPTIONS: '' } })).stdout;
  const callWith = async (options: string[], ...words: string[]) =>
    JSON.parse(await node(...options, join(root, 'bin/salt-call'), '-c', root, '--local', '--out=json', ...words))
      .local;
  const call = (...words: string[]) => callWith([], ...words);
  const inApp = (suffix: string): string[] =>
    readdirSync(join(root, 'app')).flatMap((name) => (name.endsWith(suffix) ? join(root, 'app', name) : []));
  return { root, node, call, callWith, inApp };
}

test('the first success leaves a cache, and one that is cut short is made anew', async () => {
  const { call, inApp } = installation();
  await expect(call('no.such')).rejects.toThrow('is not available');
  expect(inApp('.cache')).toEqual([]);
  expect(await call('test.echo', 'first')).toBe('first');
  const [cache, ...others] = inApp('.cache');
  expect(others).toEqual([]);
  const { size, ino } = statSync(cache);

  expect(await call('hashutil.base64_b64encode', 'a')).toBe('YQ==');
  expect(statSync(cache).ino).toBe(ino);

  await call('grains.items');
  await call('file.file_exists', '/');
  const grown = statSync(cache);
  expect(grown.size).toBeGreaterThan(size);
  await call('file.file_exists', '/');
  expect(statSync(cache).ino).toBe(grown.ino);

  for (const length of [Math.floor(size / 2), 10, 0]) {
    truncateSync(cache, length);
    expect(await call('test.echo', 'again')).toBe('again');
    expect(statSync(cache).size).toBeGreaterThan(length);
  }
});

test('processes that start from one snapshot share nothing but code', { tags: 'long-term-node' }, async () => {
  const { root, node, call, callWith } = installation({
    'salt/me.sls': `me: {test.show_notification: [text: "{{ grains.pid }} {{ range(1000000) | random }} {{ salt['random.get_str']() | md5 }}"]}`,
  });
  await call('state.apply', 'me');
  const options = ['--snapshot-blob', join(root, 'snapshot')];
  const leftOut = await node('--no-warnings', ...options, '--build-snapshot', join(root, 'app/snapshot.cjs'), 'state');
  expect(leftOut).toBe('');
  const said = async () => Object.values(await callWith(options, 'state.apply', 'me'))[0].comment.split(' ');
  const [first, second] = [await said(), await said()];
  expect(first.map((word, at) => word === second[at])).toEqual([false, false, false]);
});

test('a chunk that reads chance, the clock or the machine as it loads stays out of a snapshot', {
  tags: 'long-term-node',
}, async () => {
  const { root, node, call, inApp } = installation();
  await call('test.ping');
  // So that the cache's code for the chunk is not taken in place of its new text.
  const [[cache], [pack]] = [inApp('.cache'), inApp('.pack')];
  const index = Buffer.from(JSON.stringify({ total: 1, places: { './main.js': [0, 1] } }));
  writeFileSync(cache, Buffer.concat([Buffer.from([index.length, 0, 0, 0]), index, Buffer.alloc(1)]));
  const maker = join(root, 'app/snapshot.cjs');
  const [, offset, length] = /main\.js\\":\[(\d+),(\d+)/.exec(readFileSync(maker, 'utf8')).map(Number);
  for (const [code, said] of [
    ['require("node:crypto").randomUUID()', './main.js: node:crypto is read at import\n'],
    ['require("node:os").hostname()', './main.js: node:os is read at import\n'],
    ['new Date()', './main.js: Date is read at import\n'],
    ['require("node:crypto"), require("node:path").join("a")', ''],
  ]) {
    writeFileSync(pack, ' '.repeat(offset) + `(function (module, exports, require) { ${code} })`.padEnd(length));
    const options = ['--no-warnings', '--snapshot-blob', join(root, 'snapshot'), '--build-snapshot'];
    expect(await node(...options, maker, 'function')).toBe(said);
  }
});

test('only its owner may write a snapshot, and a damaged one is not offered', { tags: 'long-term-node' }, async () => {
  const { root, node, call, inApp } = installation();
  await call('test.ping');
  const hash = /code-(\w+)\.pack$/.exec(inApp('.pack')[0])[1];
  const script = (name) => JSON.stringify(join(DIST, '../scripts/build', name));
  const program = `import { statSync, truncateSync } from 'node:fs';
    import { cachedDataVersionTag } from 'node:v8';
    import { makeSnapshot } from ${script('make-snapshots.mjs')};
    import { offerSnapshots } from ${script('start/snapshots.mjs')};
    process.umask(0);
    const path = makeSnapshot(process.argv[1], 'function', '${hash}');
    offerSnapshots(process.argv[1], '${hash}', cachedDataVersionTag);
    const isOffered = () => salternNodeOptions(['saltern', 'call']).includes(path);
    console.log(statSync(path).mode.toString(8), isOffered());
    truncateSync(path, 4096);
    console.log(isOffered());`;
  expect(await node('--input-type=module', '-e', program, join(root, 'app'))).toBe('100644 true\nfalse\n');
});

test("a package's command takes its snapshot only while neither that nor Node has been written to", async () => {
  const [command, node, snapshot] = ['bin/salt', 'node/bin/node', 'dist/app/salt.cache.snapshot'];
  const root = scratchFolder({
    [command]: readFileSync(join(DIST, 'app/command.sh'), 'utf8'),
    [snapshot]: '',
    'node/bin/.keep': '',
  });
  writeFileSync(join(root, node), '#!/bin/sh\necho "$1"', { mode: 0o755 });
  linkSync(join(root, node), join(root, 'dist/app/node.cache.link'));
  utimesSync(join(root, node), 2, 2);
  const taken = [];
  for (const seconds of [1, 2, 3]) {
    utimesSync(join(root, snapshot), seconds, seconds);
    taken.push((await promisify(execFile)('sh', [join(root, command)])).stdout === '--snapshot-blob\n');
  }
  expect(taken).toEqual([false, true, false]);
});

test('a run that removes its own installation, as an upgrade does, can still load modules', async () => {
  const { call, root } = installation({
    'salt/upgrade.sls': `ROOT/app: file.absent\nlater: {module.run: [hashutil.base64_b64encode: [a]]}`,
  });
  const results = Object.values(await call('state.apply', 'upgrade'));
  expect(results.map(({ changes }) => changes)).toEqual([
    { removed: join(root, 'app') },
    { 'hashutil.base64_b64encode': 'YQ==' },
  ]);
});

test('a stack trace names source files and their lines', async () => {
  const { call } = installation({
    'salt/_modules/trace.ts': `import { defineFunction, z } from 'saltern';
      export const here = defineFunction({ doc: 'The stack.', args: z.object({}), run: () => new Error('x').stack });`,
  });
  await call('saltutil.sync_modules');
  const stack = await call('trace.here');
  expect(stack).not.toContain('saltern:');
  const [, file, line] = /[( ](packages\/\S+\.ts):(\d+)/.exec(stack);
  expect(readFileSync(join(DIST, '..', file), 'utf8').split('\n')[line - 1]).toMatch(/\brun\(/);
});

test('nothing that is built holds the path of the folder it was built in', () => {
  // A snapshot is made on its host, for its folder.
  const names = readdirSync(DIST, { recursive: true }).filter((name) => !name.endsWith('.snapshot'));
  const files = names.filter((name) => statSync(join(DIST, name)).isFile());
  const inFolder = ['dist', 'packages', 'node_modules'].map((name) => join(DIST, '..', name, '/'));
  // A source map's relative path may end in the folder's whole name, as under /src.
  const holds = (text) => inFolder.some((path) => text.replaceAll(`.${path}`, '').includes(path));
  expect(files.filter((name) => holds(readFileSync(join(DIST, name), 'latin1')))).toEqual([]);
});

test("the notices have the licences of the commands' libraries and the console's, and of no mere tool", () => {
  const notices = readFileSync(join(DIST, 'THIRD-PARTY-NOTICES.txt'), 'utf8');
  for (const name of ['fastify', 'zod', 'preact'])
    expect(notices).toContain(readFileSync(join(DIST, '../node_modules', name, 'LICENSE'), 'utf8').trim());
  expect(notices).not.toMatch(/^vitest /m);
});

test.each(['bin/salt-call', 'lib/index.js'])('%s names the Node that it needs to an older one', async (file) => {
  const on = (version) => {
    const pretend = `data:text/javascript,Object.defineProperty(process.versions, 'node', { value: '${version}' })`;
    return promisify(execFile)(process.execPath, ['--import', pretend, join(DIST, file), '--version']);
  };
  for (const old of ['18.20.5', '20.9.0']) await expect(on(old)).rejects.toThrow('Saltern needs Node 20.19 or later');
  for (const fit of ['20.19.0', '24.0.0']) expect((await on(fit)).stderr).toBe('');
});

test('the files that package.json points to are built', () => {
  const { bin, exports } = JSON.parse(readFileSync(join(DIST, '../package.json'), 'utf8'));
  const paths = [...Object.values(bin), ...Object.values(exports['.'])];
  expect(paths.filter((path) => !existsSync(join(DIST, '..', path)))).toEqual([]);
});

test.each(['run', 'daemon', 'master'])(
  'V8 knows the flags for a %s, and can be given its defaults back',
  async (purpose) => {
    const program = `import { cachedDataVersionTag as tag } from 'node:v8';
    import { createRequire } from 'node:module';
    import { tuneV8, untuned } from ${JSON.stringify(join(DIST, '../scripts/build/start/node-tuning.mjs'))};
    const usual = tag();
    const setTuned = tuneV8(createRequire('/'), '${purpose}');
    console.log(untuned(setTuned, tag) === usual, tag() !== usual);`;
    const { stdout, stderr } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program]);
    expect({ stdout, stderr }).toEqual({ stdout: `true ${isKnownNode}\n`, stderr: '' });
  },
);

test("V8's flags change only once a master is large, and are the defaults again at its exit", async () => {
  const program = `import { cachedDataVersionTag as tag } from 'node:v8';
    import { createRequire } from 'node:module';
    import { tuneLargeMaster } from ${JSON.stringify(join(DIST, '../scripts/build/start/node-tuning.mjs'))};
    const usual = tag();
    const show = () => console.log(tag() === usual);
    process.on('exit', show);
    let look;
    globalThis.setInterval = (work) => ((look = work), { unref() {} });
    tuneLargeMaster(createRequire('/'));
    for (const mib of [200, 300]) {
      process.memoryUsage.rss = () => mib * 2 ** 20;
      look();
      show();
    }`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program]);
  expect(stdout).toBe(`true\n${!isKnownNode}\ntrue\n`);
});
