import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { knownLayoutOf, rootsAround } from './find-roots.ts';

function shown({ fileRoots, pillarRoots, saltclass }, root) {
  const each = (roots) =>
    [...roots].flatMap(([saltenv, folders]) =>
      folders.map((path) => (saltenv === 'base' ? path : `${saltenv}=${path}`)),
    );
  const parts = [each(fileRoots), each(pillarRoots), [saltclass ?? ''].flat()].map((list) => list.join(' '));
  return parts
    .join(' | ')
    .replaceAll(`${root}/`, '')
    .replaceAll(root, '.')
    .replace(/[ |]+$/, '');
}

const findRoots = (root) => knownLayoutOf(root) ?? rootsAround(join(root, 'top.sls'), root);

test.each([
  ['top.sls web/init.sls', '.'],
  ['top.sls salt/minion.sls pillar/top.sls', '. | pillar'],
  ['salt/top.sls salt/a/b/c.sls pillar/top.sls pillar/a/b.sls', 'salt | pillar'],
  ['sls/a.sls pillar/a.sls', 'sls | pillar'],
  ['srv/salt/top.sls srv/pillar/top.sls', 'srv/salt | srv/pillar'],
  ['states/top.sls saltclass/classes/a.yml saltclass/nodes/b.yml', 'states |  | saltclass'],
  ['salt/web.sls saltclass/classes/a.yml saltclass/nodes/b.yml', 'salt |  | saltclass'],
  ['salt/top.sls formulas/a-formula/a/init.sls', 'salt formulas/a-formula'],
  ['FORMULA salt/init.sls test/salt/pillar/a.sls', '. | test/salt/pillar'],
  ['salt/top.sls pillar/dev/top.sls pillar/dev/a.sls', 'salt | pillar/dev'],
  ['salt/base/top.sls salt/prod/a.sls pillar/base/top.sls', 'salt/base prod=salt/prod | pillar/base'],
  ['web/init.sls db/a/b.sls', '.'],
])('finds the roots of %s, from the repository and from each file', (paths, roots) => {
  const files = paths.split(' ');
  const root = scratchFolder(Object.fromEntries(['.git/HEAD', ...files].map((path) => [path, ''])));
  expect(shown(findRoots(root), root)).toBe(roots);
  for (const file of files) expect(shown(rootsAround(join(root, file)), root), file).toBe(roots);
});

test('puts first the layer of pillar that a file is in', () => {
  const files = ['salt/top.sls', 'pillar/base/a.sls', 'pillar/dev/top.sls', 'pillar/prod/top.sls'];
  const root = scratchFolder(Object.fromEntries(files.map((path) => [path, ''])));
  expect(shown(findRoots(root), root)).toBe('salt | pillar/dev pillar/prod pillar/base');
  expect(shown(rootsAround(join(root, files[3])), root)).toBe('salt | pillar/prod pillar/dev pillar/base');
});
