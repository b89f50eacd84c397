import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { planOf, testPlans } from '../../../../test/support/plans.ts';
import { scratchMinion } from '../../../../test/support/scratch-minion.ts';
import { arg, defineFact, defineResource, secret, step } from './index.ts';

const databases = defineFact({
  command: () => ['db', 'list'],
  parse: (output) => new Map(output.split('\n').map((line) => [line.split(' ')[0], line.split(' ')])),
});

const { present, absent } = defineResource({
  noun: 'Database',
  attributes: { owner: arg.text.optional(), encoding: arg.text.optional(), password: arg.text.optional() },
  fixed: ['encoding'],
  confidential: ['password'],
  async read({ name }, context) {
    const [, owner, encoding, password] = (await databases(context)).get(name) ?? [];
    return owner && { owner, encoding, password };
  },
  create: ({ name, owner }) => [step.run(['db', 'create', name]), owner && step.run(['db', 'chown', name, owner])],
  update: {
    owner: ({ name, owner }) => [step.run(['db', 'chown', name, owner])],
    password: ({ name, password }) => [step.run(['db', 'passwd', name], { stdin: secret(password) })],
  },
  remove: ({ name }) => [step.run(['db', 'drop', name])],
});

const [NONE, SHOP] = [{ 'db list': '' }, { 'db list': 'shop kim utf8 hunter2' }];

describe('present', () =>
  testPlans(present, [
    [
      'creates what is missing',
      { name: 'shop' },
      NONE,
      ['$ db create shop'],
      { did: 'Database shop has been created' },
    ],
    ['leaves a right one alone', { name: 'shop', owner: 'kim' }, SHOP, [], { changes: [] }],
    ['does not compare what is not given', { name: 'shop' }, SHOP, []],
    [
      'changes only what differs, and reports each',
      { name: 'shop', owner: 'bob', encoding: 'utf8', password: 'new' },
      SHOP,
      ['$ db chown shop bob', '$ db passwd shop < <secret new>'],
      {
        changes: [
          { old: { owner: 'kim' }, new: { owner: 'bob' } },
          { old: { password: '<redacted>' }, new: { password: '<redacted>' } },
        ],
      },
    ],
    [
      'changes nothing if a fixed attribute differs',
      { name: 'shop', owner: 'bob', encoding: 'latin1' },
      SHOP,
      [],
      { fails: true },
    ],
  ]));

describe('absent', () =>
  testPlans(absent, [
    ['removes what is there', { name: 'shop' }, SHOP, ['$ db drop shop']],
    ['is content with nothing', { name: 'shop' }, NONE, [], { did: 'Database shop is already absent' }],
  ]));

test('a command that fails is no answer', async () => {
  await expect(planOf(present, { name: 'shop' }, { 'db list': { status: 2, stderr: 'down' } })).rejects.toThrow('down');
});

const SIGN = `
import { arg, defineResource, readTextFile, secret, step } from 'saltern';
export const { present, absent } = defineResource({
  noun: 'Sign',
  attributes: { text: arg.text },
  options: { check: arg.text.default('true') },
  from: ({ name }, { host }) => readTextFile(host.files, name),
  read: (_, file) => file.bytes && { text: file.lines[0]?.text },
  create: ({ text, check }, file) => [
    step.run(['sh', '-c', check, 'sh', { contents: secret('hunter2') }]),
    step.edit(file, [text]),
  ],
  remove: ({ name }) => [step.remove(name)],
});`;

test("a user's resource previews, converges, and then changes nothing", async () => {
  const { root, call, state } = await scratchMinion({ 'salt/_states/sign.ts': SIGN });
  await call('saltutil.sync_states');
  const args = { name: `${root}/door/sign`, text: 'open' };
  const changes = { old: null, new: args };
  expect(await state('sign.present', { ...args, test: true })).toMatchObject({ result: null, changes });
  expect(await state('sign.present', args)).toMatchObject({ result: true, changes });
  expect(await call('file.read', args.name)).toBe('open\n');
  expect((await state('sign.present', args)).changes).toEqual({});
  expect((await state('sign.absent', { name: args.name })).changes).toEqual({ old: args, new: null });
  expect(await call('file.file_exists', args.name)).toBe(false);
});

test('a secret goes by a private file that is removed, and is kept out of the failure', async () => {
  const { root, call, state } = await scratchMinion({ 'salt/_states/sign.ts': SIGN });
  await call('saltutil.sync_states');
  const check = 'stat -c "%n %a" "$1"; cat "$1"; exit 1';
  const { result, comment, changes } = await state('sign.present', { name: `${root}/sign`, text: 'open', check });
  expect({ result, changes }).toEqual({ result: false, changes: {} });
  expect(comment).toMatch(/^sh failed: \S+ 600\n<secret>$/);
  expect(await call('file.file_exists', comment.split(' ')[2])).toBe(false);
});

test("the guide's resource sets, corrects and removes a real setting", async () => {
  const guide = readFileSync(join(import.meta.dirname, '../../../../docs/own-modules.md'), 'utf8');
  const code = /_states\/gitconfig.ts\n(.*?)```/s.exec(guide)[1];
  const { root, call, state } = await scratchMinion({ 'salt/_states/gitconfig.ts': code });
  await call('saltutil.sync_states');
  const setting = { name: 'pull.ff', file: `${root}/gitconfig` };
  const set = async (value) => (await state('gitconfig.present', { ...setting, value })).changes;
  expect(await set('only')).toEqual({ old: null, new: { name: 'pull.ff', value: 'only' } });
  expect(await set('only')).toEqual({});
  expect(await set('no')).toEqual({ old: { value: 'only' }, new: { value: 'no' } });
  expect((await state('gitconfig.absent', setting)).comment).toBe('Setting pull.ff has been removed');
  expect((await state('gitconfig.absent', setting)).changes).toEqual({});
});

test('a step that verifies stops those after it, and one that is chosen later sees the earlier ones', async () => {
  const code = `import { defineResource, step } from 'saltern';
export const { present } = defineResource({
  noun: 'Copy',
  read: () => undefined,
  create: ({ name }) => [
    step.write(name, 'first'),
    step.later(({ host }) => [step.write(name, host.files.read(name) + ' second')]),
    step.verify(({ host }) => 'It holds: ' + host.files.read(name)),
    step.remove(name),
  ],
});`;
  const { root, call, state } = await scratchMinion({ 'salt/_states/copy.ts': code });
  await call('saltutil.sync_states');
  const name = `${root}/copy`;
  expect((await state('copy.present', { name, test: true })).result).toBe(null);
  expect(await state('copy.present', { name })).toMatchObject({ result: false, comment: 'It holds: first second' });
  expect(await call('file.read', name)).toBe('first second');
});
