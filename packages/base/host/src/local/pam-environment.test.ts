import { expect, test } from 'vitest';
import { pamEnvironment } from './pam-environment.ts';

const user = { name: 'ann', uid: 1, gid: 1, gecos: '', home: '/home/ann', shell: '/bin/sh' };
const variablesOf = (files) => pamEnvironment((path) => files[path] ?? '', user);

test.each([
  ['A="two words"\n  export B=\'x\'\nC=$A', { A: 'two words', B: 'x', C: '$A' }],
  ['# A=1\nB=2#3\nnot a line\nC-D=4\nE=', { B: '2', E: '' }],
  ['\uFEFFA=1\r\nB="2"\r\n', { A: '1', B: '2' }],
  ['A=one\\\ntwo', { A: 'onetwo' }],
])('/etc/environment with %j', (text, variables) =>
  expect(variablesOf({ '/etc/environment': text })).toEqual(variables),
);

test('the rules of pam_env.conf are expanded, and the later files win', () => {
  const rules =
    'DATA DEFAULT=@{HOME}/data\nA DEFAULT=no OVERRIDE="${DATA} x"\nB DEFAULT=b OVERRIDE=${NONE}\nC DEFAULT=';
  const files = { '/etc/security/pam_env.conf': rules, '/etc/environment': 'LANG=C', '/etc/default/locale': 'LANG=de' };
  expect(variablesOf(files)).toEqual({ DATA: '/home/ann/data', A: '/home/ann/data x', B: 'b', LANG: 'de' });
});
