import { mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder, writeFiles } from '../support/scratch.ts';
import { Editor } from './editor.mjs';
import { lines, SITE } from './site.ts';

function editorIn(root: string, flags: string[] = []) {
  const editor = new Editor(root, flags);
  onTestFinished(() => editor.child.kill());
  return editor;
}

/** Waits until a file's findings are of these kinds. */
const shows = (editor, path: string, ...kinds: string[]) =>
  editor.diagnostics(path, (all) => all.map(({ code }) => code).join() === kinds.join());

test('marks the word at fault in a text that was never saved', async () => {
  const editor = await editorIn(scratchFolder(SITE)).start();
  const rows = [
    '\ufeffinclude: [nowhere]',
    "😀{{ salt['cmd.rnu']('a') }}:",
    '  file.managed:',
    '    - mdoe: 644',
    '    - source: salt://web/none',
    '    - require:',
    '      - pkg: postgres',
    'b:',
    '  pkg.instaled: []',
  ];
  await editor.write('salt/new folder/a.sls', rows.join('\r\n'));
  const kinds = ['include', 'function', 'argument', 'source', 'requisite', 'state'];
  const found = await shows(editor, 'salt/new folder/a.sls', ...kinds);
  const marked = found.map(({ range: { start, end } }) => rows[start.line].slice(start.character, end.character));
  expect(marked).toEqual(['nowhere', 'cmd.rnu', 'mdoe', 'salt://web/none', 'pkg: postgres', 'pkg.instaled']);
  expect(found[2]).toMatchObject({ severity: 1, message: expect.stringContaining('Did you mean "mode"?') });
  await editor.close('salt/new folder/a.sls');
  await shows(editor, 'salt/new folder/a.sls');
});

test('follows edits and the disk into the files that depend on them', async () => {
  const root = scratchFolder(SITE);
  const editor = await editorIn(root).start();
  const init = (...kinds: string[]) => shows(editor, 'salt/web/init.sls', ...kinds);
  await editor.write('salt/web/service.sls', lines('apache:', '  service.running: []'));
  await init('requisite');
  await editor.close('salt/web/service.sls');
  await init();

  rmSync(join(root, 'salt/web/files'), { recursive: true });
  await init('source');
  writeFiles(root, { 'salt/web/files/nginx.conf': '{{ salt.till.open() }}' });
  await init();
  await shows(editor, 'salt/web/files/nginx.conf', 'function');
  writeFiles(root, { 'salt/_modules/till.ts': 'export const functions = { open: defineFunction({}) };' });
  await shows(editor, 'salt/web/files/nginx.conf');

  renameSync(join(root, 'salt/web'), join(root, 'moved'));
  await shows(editor, 'salt/top.sls', 'include');
  renameSync(join(root, 'moved'), join(root, 'salt/web'));
  await shows(editor, 'salt/top.sls');
  writeFiles(root, { 'salt/web/map.jinja': '{% set %}' });
  await shows(editor, 'salt/web/map.jinja', 'syntax');
  expect(editor.complaints).toEqual([]);
});

const ODD = {
  'a/one.sls': 'include: [two, three]',
  'b/two.sls': '',
  'etc/master': 'file_roots: {base: [ROOT/a, ROOT/b]}',
};

test.each([
  ['flags', (root) => [['--file-root', `${root}/a`, '--file-root', `${root}/b`], {}]],
  ['a config', (root) => [['-c', `${root}/etc`], {}]],
  ['options', () => [[], { initializationOptions: { fileRoots: ['a', 'b'] } }]],
])('takes the roots from %s', async (_, setup) => {
  const root = scratchFolder(ODD);
  const [flags, more] = setup(root);
  const editor = await editorIn(root, flags).start(more);
  expect(await shows(editor, 'a/one.sls', 'include')).toMatchObject([{ message: expect.stringContaining("'three'") }]);
});

test('refuses an option that it does not know, and names a root that is not there until it is', async () => {
  const root = scratchFolder(ODD);
  const editor = editorIn(root);
  await expect(editor.start({ initializationOptions: { fileRoot: 'a' } })).rejects.toThrow("'fileRoot' is not valid");
  await editor.start({ initializationOptions: { fileRoots: ['a', 'c'] } });
  expect(await editor.until(() => editor.complaints[0])).toContain(`There is no folder ${root}/c`);
  mkdirSync(join(root, 'c'));
  await editor.write('a/one.sls');
  await shows(editor, 'a/one.sls', 'include', 'include');
});

test('finds the roots of a file that is opened alone, through a link', async () => {
  const root = scratchFolder({ 'srv/salt/top.sls': '', 'srv/salt/a/b.sls': 'include: [a.b, a.c]' });
  symlinkSync('srv', join(root, 'link'));
  const editor = await editorIn(root).start({ rootUri: null });
  await editor.write('link/salt/a/b.sls');
  expect(await shows(editor, 'link/salt/a/b.sls', 'include')).toMatchObject([
    { message: expect.stringContaining("'a.c'") },
  ]);
});
