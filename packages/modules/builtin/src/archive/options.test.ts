import { execFileSync } from 'node:child_process';
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../../test/support/scratch-minion.ts';

const shell = (script: string, cwd: string): string => execFileSync('sh', ['-ec', script], { cwd, encoding: 'utf8' });
const contentsOf = (folder: string): string =>
  shell("find . -mindepth 1 -printf '%p %y %l\\n' | sort; find . -type f -exec cksum {} + | sort", folder);

const TREE = `mkdir -p app-1.2/bin app-1.2/.git; cd app-1.2; echo 1 >bin/tool; echo 2 >'READ+ME'; echo 3 >.git/config
  ln -s bin/tool link; ln 'READ+ME' same; mkfifo pipe; cd ..`;

/** Extracts twice with Saltern and once with the machine's own program, and compares. */
async function compare(make: string, source: string, options: string, native: string): Promise<string> {
  const { root, state } = await scratchMinion();
  shell(make, root);
  const [name, expected] = [join(root, 'ours'), join(root, 'theirs')];
  mkdirSync(expected);
  shell(`set -f; ${native}`, expected);
  const args = { name, source: join(root, source), options, enforce_toplevel: false };
  expect(await state('archive.extracted', args)).toMatchObject({ result: true });
  expect(contentsOf(name)).toBe(contentsOf(expected));
  expect((await state('archive.extracted', args)).comment).toContain('already present');
  return name;
}

test.each([
  'app-1.2/bin',
  '--wildcards --no-anchored to*l --strip-components 1',
  '--exclude=bin --no-same-owner -m',
  String.raw`--transform 's,^app-\([0-9.]\+\),v\1/&,;s/D+M/_/' --strip=1`,
  "--xform='s/[[:digit:]]/x/g' --xform 's/(BIN|tool)/y/gixS'",
])('tar %s gives what tar gives', (options) =>
  compare(`${TREE}; tar czf a.tgz app-1.2`, 'a.tgz', options, `tar xf ../a.tgz ${options}`),
);

test('--exclude-vcs leaves out the files of version control, and all that is in its folders', async () => {
  const make = `${TREE}; touch app-1.2/.gitignore; tar cf a.tar app-1.2`;
  await compare(make, 'a.tar', '--exclude-vcs', 'tar xf ../a.tar --exclude=.git --exclude=.gitignore');
});

test.each(['--format=gnu', '--format=pax', '--format=pax --sparse-version=0.1'])(
  'holes stay holes with %s',
  async (format) => {
    const stretches = 'for n in $(seq 60); do echo $n | dd of=disk bs=64K seek=$n conv=notrunc status=none; done';
    const make = `${stretches}; truncate -s 9M disk; echo after >next; tar ${format} -Scf a.tar disk next`;
    const out = await compare(make, 'a.tar', '', 'tar xf ../a.tar');
    expect(statSync(join(out, 'disk')).blocks).toBeLessThan(4000);
  },
);

test.each([12, 14])('a zip file of method %i is read between a launcher and padding', { tags: 'python3' }, (method) => {
  const pack = `python3 -c 'import zipfile as z; z.ZipFile("b.zip", "w", ${method}).write("d/n")'`;
  return compare(
    `mkdir d; seq 99999 >d/n; ${pack}; (echo launcher; cat b.zip; echo more) >a.zip`,
    'a.zip',
    '-j',
    'cp ../d/n .',
  );
});

test.each([
  ['--transform=s,^,../,', 'outside'],
  ['app-1.2/none', 'Not found in archive'],
  ['--transform=s/a', 'Invalid transform expression'],
  ['-C /', "'-C' is not supported"],
])('%s is refused', async (options, words) => {
  const { root, state } = await scratchMinion();
  shell(`${TREE}; tar cf a.tar app-1.2`, root);
  const result = await state('archive.extracted', { name: join(root, 'out'), source: join(root, 'a.tar'), options });
  expect(result).toMatchObject({ result: false, comment: expect.stringContaining(words) });
});

test('old files stay where the options say so', async () => {
  const { root, state } = await scratchMinion({ 'out/a': 'mine', a: 'new', b: 'new' });
  shell('tar cf a.tar a b', root);
  const source = join(root, 'a.tar');
  await state('archive.extracted', {
    name: join(root, 'out'),
    source,
    options: '--skip-old-files',
    enforce_toplevel: false,
  });
  expect(shell('cat out/a out/b', root)).toBe('minenew');
});

test('the functions render their paths', async () => {
  const { root, call } = await scratchMinion({ a2: 'text' });
  await call('archive.zip', `${root}/{{ 1 + 1 }}.zip`, 'a{{ 1 + 1 }}', keywords({ cwd: root, template: 'jinja' }));
  expect(await call('archive.unzip', `${root}/2.zip`, `${root}/out`)).toEqual(['a2']);
});
