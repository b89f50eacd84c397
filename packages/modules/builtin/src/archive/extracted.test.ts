import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { type Header, pack } from 'tar-stream';
import { expect, test } from 'vitest';
import yazl from 'yazl';
import { scratchMinion } from '../../../../../test/support/scratch-minion.ts';

type Entry = Partial<Header> & { name: string; text?: string };

async function tarOf(entries: Entry[]): Promise<Buffer> {
  const packer = pack();
  for (const { text = '', ...header } of entries) packer.entry(header, text);
  packer.finalize();
  return buffer(packer);
}

async function setUp(bytes: Buffer, file = 'archive.tar') {
  const { root, state } = await scratchMinion({ 'outside/victim': 'untouched' });
  const [source, out] = [join(root, file), join(root, 'out')];
  writeFileSync(source, bytes);
  const extract = (more = {}) => state('archive.extracted', { name: out, source, enforce_toplevel: false, ...more });
  const outside = () => [readdirSync(join(root, 'outside')), readFileSync(join(root, 'outside/victim'), 'utf8')];
  return { root, source, out, extract, outside };
}

const escapingLink: Entry = { name: 'link', type: 'symlink', linkname: '../outside' };

test.each<[string, Entry[]]>([
  ['a name with ..', [{ name: 'a/../../outside/victim', text: 'x' }]],
  ['an absolute name', [{ name: '/outside/victim', text: 'x' }]],
  ['a file behind a link', [escapingLink, { name: 'link/victim', text: 'x' }]],
  ['a folder behind a link', [escapingLink, { name: 'link/new', type: 'directory' }]],
  ['a link behind a link', [escapingLink, { name: 'link/new', type: 'symlink', linkname: 'x' }]],
  ['a hard link with ..', [{ name: 'hard', type: 'link', linkname: '../outside/victim' }]],
  ['a hard link through a link', [escapingLink, { name: 'hard', type: 'link', linkname: 'link/victim' }]],
  [
    'a chain of links',
    [
      { name: 'here', type: 'symlink', linkname: '.' },
      { name: 'up', type: 'symlink', linkname: 'here/..' },
      { name: 'up/outside/victim', text: 'x' },
    ],
  ],
])('%s is refused', async (_what, entries) => {
  const { extract, outside } = await setUp(await tarOf(entries));
  expect(await extract()).toMatchObject({ result: false, comment: expect.stringContaining('outside') });
  expect(outside()).toEqual([['victim'], 'untouched']);
});

test('a file takes the place of a link, and a mode does not pass through one', async () => {
  const toVictim: Entry = { name: 'file', type: 'symlink', linkname: '../outside/victim' };
  const folder: Entry = { name: 'link', type: 'directory', mode: 0o777 };
  const { root, extract, outside } = await setUp(
    await tarOf([toVictim, { name: 'file', text: 'x' }, escapingLink, folder]),
  );
  const before = statSync(join(root, 'outside')).mode;
  expect((await extract()).result).toBe(true);
  expect([outside(), statSync(join(root, 'outside')).mode]).toEqual([[['victim'], 'untouched'], before]);
});

test('a link that was in the folder already is followed only if it stays inside', async () => {
  const { out, extract, outside } = await setUp(
    await tarOf([
      { name: 'lib/a', text: 'a' },
      { name: 'logs/victim', text: 'x' },
    ]),
  );
  mkdirSync(join(out, 'usr/lib'), { recursive: true });
  symlinkSync('usr/lib', join(out, 'lib'));
  symlinkSync('../outside', join(out, 'logs'));
  expect((await extract()).result).toBe(false);
  expect([readdirSync(join(out, 'usr/lib')), outside()]).toEqual([['a'], [['victim'], 'untouched']]);
});

test('a zip file with .. in a name is refused before anything is written', async () => {
  const zip = new yazl.ZipFile();
  for (const name of ['first', 'xx/outside/victim']) zip.addBuffer(Buffer.from('x'), name);
  zip.end();
  const bytes = Buffer.from((await buffer(zip.outputStream)).toString('latin1').replaceAll('xx/', '../'), 'latin1');
  const { out, extract, outside } = await setUp(bytes, 'archive.zip');
  expect([(await extract()).result, existsSync(out), outside()]).toEqual([false, false, [['victim'], 'untouched']]);
});

test('a damaged member of a zip file is not put in place', async () => {
  const zip = new yazl.ZipFile();
  zip.addBuffer(Buffer.from('the contents'), 'file', { compress: false });
  zip.end();
  const bytes = await buffer(zip.outputStream);
  bytes.write('T', bytes.indexOf('the contents'));
  const { out, extract } = await setUp(bytes, 'archive.zip');
  expect([(await extract()).comment, readdirSync(out)]).toEqual([expect.stringContaining('file is damaged'), []]);
});

test('a tar file that is cut short is refused before anything is written', async () => {
  const whole = execFileSync('gzip', {
    input: await tarOf([
      { name: 'a', text: 'a' },
      { name: 'b', text: 'b'.repeat(99_999) },
    ]),
  });
  const { out, extract } = await setUp(whole.subarray(0, -40), 'archive.tgz');
  expect([(await extract()).comment, existsSync(out)]).toEqual([expect.stringContaining('Cannot read'), false]);
});

test('an empty file, as a failed download leaves it, is no archive', async () => {
  const { extract } = await setUp(Buffer.alloc(0), 'archive.tgz');
  expect(await extract()).toMatchObject({ result: false, comment: expect.stringContaining('it is empty') });
});

test('options strip and exclude, hard links survive, and a second run changes nothing', async () => {
  const hard: Entry = { name: 'top/same', type: 'link', linkname: 'top/größe' };
  const { out, extract } = await setUp(await tarOf([{ name: 'top/größe', text: 'x' }, hard, { name: 'top/docs/a' }]));
  const options = "z --strip 1 --exclude='docs'";
  expect([(await extract({ options, test: true })).result, existsSync(out)]).toEqual([null, false]);
  await extract({ options });
  expect([readdirSync(out), statSync(join(out, 'same')).nlink]).toEqual([['größe', 'same'], 2]);
  expect(await extract({ options, test: true })).toMatchObject({ result: true, changes: {} });
  expect((await extract({ options: '--to-command=sh' })).comment).toContain("'--to-command=sh' is not supported");
});

test('source_hash_update extracts again when the archive has changed, and only then', async () => {
  const { source, out, extract } = await setUp(await tarOf([{ name: 'version', text: '1' }]));
  await extract({ source_hash_update: true });
  writeFileSync(source, await tarOf([{ name: 'version', text: '2' }]));
  expect((await extract({ source_hash_update: true })).comment).toContain('due to source_hash update');
  expect([readFileSync(join(out, 'version'), 'utf8'), (await extract({ source_hash_update: true })).changes]).toEqual([
    '2',
    {},
  ]);
});
