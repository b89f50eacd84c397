import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { SeededRandom } from '@saltern/values';

export const MACHINE = {
  'm/a': 'port = 80\nworkers = 2\n',
  'm/d/b': 'port = 81\r\n# debug\r\n',
  'm/d/e/c': '[main]\nlevel = 1\n',
  'salt/tree/one': 'one\n',
  'salt/tree/sub/two': 'port = 2\n',
};

export const addLinks = (root) => symlinkSync('d', join(root, 'm/l'));

const FILES = ['a', 'd/b', 'd/e/c', 'l/b', 'n', 'x/y', 'x/one', 'd/sub/two', 'k'];
const FOLDERS = ['d', 'd/e', 'x', 'x/z', 'l', 'k'];

/** An SLS of states that act on the same few paths, so that most of them bear on later ones. */
export function randomSls(seed, root, length = 9) {
  const random = new SeededRandom(BigInt(seed));
  const pick = (items) => items[random.below(items.length)];
  const [file, folder] = [FILES, FOLDERS].map((names) => () => join(root, 'm', pick(names)));
  const any = () => pick([file, folder])();
  const mode = () => pick(['0755', '0700', '0750']);
  const kinds = [
    () => ['file.managed', { name: file(), contents: pick(['port = 80', 'port = 81']), makedirs: true }],
    () => ['file.managed', { name: file(), source: 'salt://tree/sub/two', mode: mode(), makedirs: true }],
    () => ['file.replace', { name: file(), pattern: '^port = \\d+', repl: `port = ${pick([80, 8080])}` }],
    () => ['file.append', { name: file(), text: pick(['workers = 2', 'more']), makedirs: true }],
    () => ['file.comment', { name: file(), regex: '^port' }],
    () => ['file.blockreplace', { name: file(), content: pick(['x', 'y']), append_if_not_found: true }],
    () => ['file.serialize', { name: file(), dataset: { port: pick([1, 2]) }, makedirs: true }],
    () => ['file.directory', { name: folder(), mode: mode(), makedirs: true, force: pick([true, false]) }],
    () => [
      'file.directory',
      { name: folder(), file_mode: '0600', dir_mode: mode(), recurse: ['mode'], makedirs: true },
    ],
    () => ['file.recurse', { name: folder(), source: 'salt://tree', clean: pick([true, false]) }],
    () => ['file.absent', { name: any() }],
    () => [
      'file.symlink',
      { name: join(root, 'm', pick(['l', 'k', 'n'])), target: pick(['d', 'x', 'a']), force: true },
    ],
    () => ['file.copy', { name: join(root, 'm', pick(['k', 'n'])), source: any(), force: true }],
    () => [
      'file.rename',
      { name: join(root, 'm', pick(['k', 'n', 'x'])), source: join(root, 'm', pick(['a', 'd', 'n'])), force: true },
    ],
    () => ['grains.present', { name: 'rack', value: pick([1, 2]) }],
    () => ['grains.absent', { name: 'rack', destructive: true }],
  ];
  const states = Array.from({ length }, (_, index) => {
    const [fun, args] = pick(kinds)();
    const after = index > 0 && random.below(7) === 0 ? [{ onchanges: [`s${random.below(index)}`] }] : [];
    return [`s${index}`, { [fun]: [...Object.entries(args).map(([key, value]) => ({ [key]: value })), ...after] }];
  });
  return JSON.stringify(Object.fromEntries(states), null, 1);
}

/** All that an undo has to bring back. A killed process's temporary files are cleared away by others. */
export function pictureOf(path, picture = {}) {
  const status = lstatSync(path);
  const held = status.isSymbolicLink()
    ? readlinkSync(path)
    : status.isFile() && createHash('md5').update(readFileSync(path)).digest('hex');
  picture[path] = `${status.mode.toString(8)} ${status.uid}:${status.gid} ${held}`;
  const names = status.isDirectory() ? readdirSync(path).filter((name) => !name.startsWith('.saltern-')) : [];
  for (const name of names) pictureOf(join(path, name), picture);
  return picture;
}
