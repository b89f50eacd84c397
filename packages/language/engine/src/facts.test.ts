import { describe, expect, test } from 'vitest';
import { scratchMinion } from '../../../../test/support/scratch-minion.ts';

const REWRITE = "['ROOT/salt/source', 'new']";

const OWN_STATES = {
  'salt/_states/snake.py': `
def rewrite_and_copy(name, template):
    with open("ROOT/salt/source", "w") as source:
        source.write("new\\n")
    return __states__["file.managed"](name, source="salt://source", template=template)`,
  // It stands for another process, which has done its work by the second attempt.
  'salt/_states/outside.js': `
import { writeFileSync } from 'node:fs';
import { defineState, refused, settled, z } from 'saltern';
let attempts = 0;
export const ready = defineState({
  doc: 'Waits.',
  args: z.object({}),
  inspect: () => writeFileSync('ROOT/salt/source', 'new\\n'),
  plan: () => (attempts++ > 0 ? settled('Ready') : refused('Not yet')),
});`,
};

const CHANGERS = {
  'a state': 'file.managed: [name: ROOT/salt/source, contents: new]',
  'a guard': `test.nop: [unless: [{fun: file.write, args: ${REWRITE}}]]`,
  'a slot': "test.nop: [name: '__slot__:salt:file.write(ROOT/salt/source, new)']",
  'a template': 'file.managed: [name: ROOT/empty, source: salt://rewrite, template: jinja]',
  'the process that a retry waits for': 'outside.ready: [retry: {interval: 0}]',
};

/** What `ROOT/after` holds once these states have run, behind one that looked at the old source. */
async function copyAfter(template: string, states: string): Promise<unknown> {
  const copy = `file.managed: [source: salt://source, template: ${template}]`;
  const { call, root } = await scratchMinion({
    ...OWN_STATES,
    before: 'old\n',
    after: 'old\n',
    empty: '',
    'salt/source': 'old\n',
    'salt/rewrite': `{% do salt['file.write'](*${REWRITE}) %}`,
    'salt/web.sls': `ROOT/before: {${copy}}\n${states.replace('COPY', copy)}`,
  });
  await call('saltutil.sync_states');
  expect(Object.values(await call('state.apply', 'web')).filter(({ result }) => !result)).toEqual([]);
  return call('file.read', `${root}/after`);
}

describe.each(['None', 'jinja'])('with the template %s, a source is read again', (template) => {
  test.each(Object.entries(CHANGERS))('when %s has just changed it', async (_by, change) => {
    expect(await copyAfter(template, `change: {${change}}\nROOT/after: {COPY}`)).toBe('new\n');
  });

  test('by a state that Python calls after changing it', { tags: 'python3' }, async () => {
    expect(
      await copyAfter(
        template,
        `ROOT/after: {snake.rewrite_and_copy: [template: ${template === 'None' ? null : template}]}`,
      ),
    ).toBe('new\n');
  });

  test('while a parallel state that has changed it is still at work', async () => {
    const states = `
change:
  cmd.run:
    - name: echo new >salt/source; touch changed; until [ -e done ]; do sleep 0.01; done
    - cwd: ROOT
    - parallel: True
ROOT/changed: {file.exists: [retry: {interval: 0.01, attempts: 3000}]}
ROOT/after: {COPY}
ROOT/done: file.touch`;
    expect(await copyAfter(template, states)).toBe('new\n');
  });
});
