import { join } from 'node:path';
import { describeError } from '@saltern/values';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { SYSTEM_NAMES } from '../systems.ts';
import { readTestFile } from './test-file.ts';

function read(text) {
  const root = scratchFolder({ 'a.yml': text });
  try {
    return readTestFile(join(root, 'a.yml'));
  } catch (error) {
    return describeError(error).replace(`${root}/`, '');
  }
}

test.each([
  ['# nothing yet\n', '1: The file must map the names of tests to tests'],
  ['a: {expect: {top: []}}\na: {expect: {top: []}}', '2: '],
  ['\na:\n  minion: x', '2: The test "a" expects nothing'],
  ['a:\n  grain: {}\n  expect: {top: []}', '2: There is no key "grain" here. Did you mean "grains"?'],
  ['a:\n  system: debian21\n  expect: {top: []}', '2: There is no system "debian21". Did you mean'],
  ['a:\n  minion: []\n  expect: {top: []}', '2: "minion" is empty'],
  ['a:\n  converge: maybe\n  expect: {top: []}', '2: "converge" must be true or false'],
  ['a:\n  answers:\n    cmd.run(x): 1\n  expect: {top: []}', '3: "cmd.run(x)" is not a call'],
  ['a:\n  sls: x\n  expect:\n    top: []', '4: A test with "sls" does not read the top file'],
  ['a:\n  expect:', '2: "expect" is empty'],
  ['a:\n  expect:\n    compiles: false', '3: "compiles" can only be true'],
  ['a:\n  expect:\n    error: x\n    states: [b]', '4: "states" cannot stand beside "error"'],
  ['a:\n  expect:\n    no_states: []', '3: "no_states" is empty'],
  ['a:\n  expect:\n    order: [b]', '3: "order" needs at least two states'],
  ['a:\n  expect:\n    states:\n      b:\n        mode: 1', '5: There is no key "mode" here'],
  ['a:\n  expect:\n    states:\n      b:\n        requisites:\n          watch_in: c', '6: There is no key "watch_in"'],
  ['a:\n  expect:\n    files:\n      /b:', '4: "/b" is empty'],
  [
    'a:\n  expect:\n    files:\n      /b:\n        lacks:\n          - x\n          - no',
    '7: A text is needed here, and False',
  ],
  ['a:\n  expect:\n    files:\n      /b:\n        contains: ""', '5: A text is needed here'],
  ['a:\n  expect:\n    files:\n      /b:\n        matches: "("', '5: '],
])('%j is refused with its line', (text, message) => expect(read(text)).toContain(`a.yml:${message}`));

test('a byte order mark and CRLF change nothing', () => {
  expect(read('\ufeff\r\na:\r\n  minion: x\r\n  expect: {top: []}\r\n')).toMatchObject([
    { line: 2, minion: { id: 'x' } },
  ]);
});

test('each system has the grains by which formulas choose', () => {
  const tests = read(`a: {system: [${SYSTEM_NAMES}], expect: {top: []}}`);
  expect(
    tests.map(({ minion }) => ['os_family', 'osfinger', 'osarch'].map((name) => minion.grains.get(name)).join()),
  ).toEqual([
    'Debian,Debian-11,amd64',
    'Debian,Debian-12,amd64',
    'Debian,Debian-13,amd64',
    'Debian,Ubuntu-22.04,amd64',
    'Debian,Ubuntu-24.04,amd64',
    'RedHat,Rocky Linux-8,x86_64',
    'RedHat,Rocky Linux-9,x86_64',
    'RedHat,AlmaLinux-9,x86_64',
    'RedHat,Red Hat Enterprise Linux-9,x86_64',
    'RedHat,Amazon Linux-2023,x86_64',
    'Suse,Leap-15,x86_64',
    'Suse,SLES-15,x86_64',
  ]);
});
