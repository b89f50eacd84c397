import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { localDisk } from '@saltern/tree';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchFolder, writeFiles } from '../../../../test/support/scratch.ts';
import { checkSetup, Setup } from './check.ts';

/** The texts that each file may have. Each bears on the findings in another. */
const TEXTS = {
  'first/top.sls': ['base: {"*": [a]}', 'base: {"*": [b, c]}'],
  'first/a.sls': [
    'include: [b]\na: {test.nop: [require: [test: b]]}',
    '{% from "m.jinja" import state %}\n{{ state() }}\nx: {test.nop: [require: [sls: c]]}',
    'a: {file.managed: [source: salt://t, template: jinja]}',
  ],
  'first/b.sls': ['b: test.nop', 'c: {test.nop: [watch: [m]]}', 'b: [', 'data: 1'],
  'first/m.jinja': ['{% macro state() %}m: test.nop{% endmacro %}', '{% if %}', '{% include "b.sls" %}'],
  'first/t': ['{{ salt.no.such() }}', '{% include "m.jinja" %}', '{{'],
  'second/m.jinja': ['{% macro state() %}b: test.nope{% endmacro %}'],
  'second/c.sls': ['extend: {b: {test: [name: n]}}'],
  'pillar/top.sls': ['base: {"G@os:x": [p]}', 'base: {"*": [q]}'],
  'pillar/p.sls': ['include: [q]', 'a: 1'],
  'pillar/q.sls': ['password: x', 'b: 2'],
};

test('a repeated check finds what a fresh one does, after any edits and however it was interrupted', async () => {
  const edit = fc.tuple(fc.constantFrom(...Object.keys(TEXTS)), fc.nat(4), fc.nat(12));
  const property = fc.asyncProperty(fc.array(edit, { minLength: 12, maxLength: 12 }), async (edits) => {
    const root = scratchFolder(Object.fromEntries(Object.entries(TEXTS).map(([path, [text]]) => [path, text])));
    const roots = { fileRoots: [`${root}/first`, `${root}/second`], pillarRoots: [`${root}/pillar`] };
    const setup = await Setup.open({ ...roots, edited: { disk: localDisk, textOf: () => undefined } });
    for (const [path, choice, steps] of edits) {
      const [file, text] = [join(root, path), TEXTS[path][choice % (TEXTS[path].length + 1)]];
      const wasThere = localDisk.resolve(file) !== undefined;
      if (text === undefined) rmSync(file, { force: true });
      else writeFiles(root, { [path]: text });
      setup.trees[0].forget(file);
      if (wasThere !== (text !== undefined)) setup.trees[0].forget(`${dirname(file)}/`);
      await setup.checkOne(file);
      let left = steps;
      await setup.checkAll(() => (left-- > 0 ? Promise.resolve() : Promise.reject())).catch(() => {});
      expect(await setup.checkAll()).toEqual(await checkSetup(roots));
    }
  });
  await fc.assert(property, { seed: 21, numRuns: 8 });
});
