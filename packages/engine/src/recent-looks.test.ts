import { expect, test } from 'vitest';
import { scratchMinion } from '../../../test/support/scratch-minion.ts';
import { RecentLooks } from './recent-looks.ts';

test('a look is taken again once it is forgotten or a tenth of a second old', () => {
  let [now, taken] = [0, 0];
  const looks = new RecentLooks(() => now);
  const recallAt = (ms: number): number => {
    now = ms;
    return looks.recall('key', () => ++taken);
  };
  expect([recallAt(0), recallAt(99), recallAt(100), recallAt(101)]).toEqual([1, 1, 2, 2]);
  looks.forget();
  expect(recallAt(102)).toBe(3);
});

const REWRITE = "['ROOT/salt/source', 'new']";

const CHANGERS = {
  'a state': 'file.managed: [name: ROOT/salt/source, contents: new]',
  'a guard': `test.nop: [unless: [{fun: file.write, args: ${REWRITE}}]]`,
  'a slot': "test.nop: [name: '__slot__:salt:file.write(ROOT/salt/source, new)']",
  'a template': 'file.managed: [name: ROOT/empty, source: salt://rewrite, template: jinja]',
};

test.each(Object.keys(CHANGERS).flatMap((by) => ['None', 'jinja'].map((template) => [by, template])))(
  'a source that %s has just changed is read again, with the template %s',
  async (by, template) => {
    const copy = `file.managed: [source: salt://source, template: ${template}]`;
    const { call, root } = await scratchMinion({
      before: 'old\n',
      after: 'old\n',
      empty: '',
      'salt/source': 'old\n',
      'salt/rewrite': `{% do salt['file.write'](*${REWRITE}) %}`,
      'salt/web.sls': `ROOT/before: {${copy}}\nchange: {${CHANGERS[by]}}\nROOT/after: {${copy}}`,
    });
    // Loaded beforehand, so that the look does not merely grow old meanwhile.
    await call('file.write', `${root}/other`, 'text');
    await call('state.single', 'test.nop', 'x');
    const results = Object.values(await call('state.apply', 'web'));
    expect(results.map(({ result }) => result)).toEqual([true, true, true]);
    expect(await call('file.read', `${root}/after`)).toBe('new\n');
  },
);
