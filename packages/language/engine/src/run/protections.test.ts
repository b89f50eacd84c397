import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchMinion } from '../../../../../test/support/scratch-minion.ts';

/** The result of one state on `ROOT/target`, a file that holds "old", and what has become of that file. */
async function applyTo(fun: string, args: string) {
  const name = fun === 'cmd.run' ? 'rm ROOT/target' : 'ROOT/target';
  const { call, root } = await scratchMinion({
    target: 'old',
    'salt/says-users': '{{ users }}',
    'salt/web.sls': `${name}:\n  ${fun}: [${args}]`,
  });
  const [result] = Object.values(await call('state.apply', 'web'));
  const path = join(root, 'target');
  return { ...result, left: existsSync(path) ? readFileSync(path, 'utf8') : undefined };
}

test.each([
  ['file.absent', 'name: '],
  ['file.absent', 'names: []'],
  ['file.absent', 'onlyif: '],
  ['file.absent', 'onlyif: []'],
  ['file.absent', "onlyif: ['true', '']"],
  ['file.absent', 'unless: None'],
  ['file.absent', "creates: ' '"],
  ['file.absent', 'onchanges: []'],
  ['file.absent', 'onfail: '],
  ['file.replace', "pattern: '', repl: x"],
  ['file.managed', 'contents: new, check_cmd: '],
  ['cmd.run', "runas: ''"],
  ['cmd.run', "runas: , onlyif: 'rm ROOT/target'"],
  ['cmd.run', "runas: '__slot__:salt:pillar.get(absent)'"],
  ['cmd.run', 'cwd: '],
])('%s with "%s" fails as empty, and does nothing', async (fun, args) => {
  expect(await applyTo(fun, args)).toMatchObject({
    result: false,
    comment: expect.stringMatching(/ is empty, so the state was not run\..*\nweb.sls:\d/),
    left: 'old',
  });
});

test.each([
  ['file.absent', "only_if: 'false'", 'Did you mean "onlyif"?'],
  ['file.absent', "Unless: 'true'", 'Did you mean "unless"?'],
  ['file.absent', 'requires: [other]', 'Did you mean "require"?'],
  ['file.absent', 'onchange: [other]', 'Did you mean "onchanges"?'],
  ['file.absent', 'create: False', 'Did you mean "creates"?'],
  ['file.absent', 'test: True', 'no argument "test"'],
  ['file.absent', 'provider: other', '"provider" is supported only'],
  ['cmd.run', 'run_as: nobody', 'Did you mean "runas"?'],
  ['cmd.run', 'user: nobody', 'Did you mean "runas"?'],
  ['cmd.run', "unless: 'false', cwd: ROOT/absent", "A guard's command could not start"],
  ['file.managed', "contents: new, mdoe: '0600'", 'Did you mean "mode"?'],
  ['file.managed', "contents: new, unles: 'true'", 'Did you mean "unless"?'],
  ['file.managed', 'contents: new, sourcehash: abc', 'Did you mean "source_hash"?'],
  ['file.append', "text: new, mode: '0600'", 'no argument "mode"'],
  ['module.run', "file.remove: [ROOT/target], onlyfi: 'false'", 'Did you mean "onlyif"?'],
])('%s with "%s" fails, and does nothing', async (fun, args, words) => {
  expect(await applyTo(fun, args)).toMatchObject({
    result: false,
    comment: expect.stringContaining(words),
    left: 'old',
  });
});

test.each([
  ['file.managed', 'contents: new, user: , group: , mode: , source: , source_hash: , require: [], watch_in: ', 'new\n'],
  ['file.managed', 'source: salt://says-users, template: jinja, users: kim', 'kim'],
  ['file.replace', "pattern: ' ', repl: x", 'old'],
  ['file.absent', "user: kim, mode: '0600', test: False", undefined],
  ['file.absent', 'name: , onlyif: False', 'old'],
  ['cmd.run', 'user: root, env: , timeout: ', undefined],
])('%s with "%s" succeeds', async (fun, args, left) => {
  expect(await applyTo(fun, args)).toMatchObject({ result: true, left });
});

test.each(['create', 'batch'])('"%s: True" is no slip for a guard or a requisite', async (name) => {
  expect(await applyTo('file.managed', `contents: new, ${name}: True`)).toMatchObject({ result: true });
});
