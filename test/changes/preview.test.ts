import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../support/scratch-minion.ts';

async function previewOf(sls) {
  const minion = await scratchMinion({ 'salt/s.sls': sls, 'salt/broken.j2': '{{ nothing.here }}' });
  return Object.values(await minion.call('state.apply', 's', keywords({ test: true })));
}

const EDIT = 'edit:\n  file.replace: [name: ROOT/conf, pattern: a, repl: b]\n';

test('a miss after a command is open, and says why', async () => {
  const [, edit] = await previewOf(`make it: cmd.run\n${EDIT}`);
  expect(edit).toMatchObject({ result: null, comment: expect.stringContaining('An earlier state may bring') });
});

test('a miss after states that only write other files fails', async () => {
  const [, edit] = await previewOf(`ROOT/other: file.managed\n${EDIT}`);
  expect(edit.result).toBe(false);
});

test('a fault that no command would mend still fails after one', async () => {
  const [, broken] = await previewOf(
    'make it: cmd.run\nROOT/conf:\n  file.managed: [source: salt://broken.j2, template: jinja]\n',
  );
  expect(broken.result).toBe(false);
});

test('nothing is downloaded to pretend a file, so an edit of it is open', async () => {
  const download = `ROOT/conf:\n  file.managed: [source: "http://127.0.0.1:1/conf", source_hash: ${'a'.repeat(64)}]\n`;
  expect((await previewOf(download + EDIT)).map(({ result }) => result)).toEqual([null, null]);
});

test('creates, and a template, see what was pretended', async () => {
  const sls = `ROOT/flag: file.managed
rack:
  grains.present: [value: 12]
setup:
  cmd.run: [creates: ROOT/flag]
ROOT/conf:
  file.managed: [contents: "{% raw %}rack {{ grains.rack }}{% endraw %}", template: jinja, new_file_diff: True]
`;
  const [, , setup, conf] = await previewOf(sls);
  expect([setup.result, conf.changes.diff]).toEqual([true, expect.stringContaining('+rack 12')]);
});

test("a prereq's trial does not count as done", async () => {
  const results = await previewOf('first:\n  test.succeed_with_changes: [prereq: [ROOT/a]]\nROOT/a: file.managed\n');
  expect(results.map(({ result }) => result)).toEqual([null, null]);
});
