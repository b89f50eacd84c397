import { parseYaml } from '@saltern/codecs';
import { describeError, type Mapping } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseTarget } from './parse.ts';
import { TimeLimit } from './time-limit.ts';

const yaml = (text: string): Mapping => parseYaml(text) as Mapping;

const subject = {
  id: 'web1.example',
  grains: yaml(`
    os: Debian
    roles: [web, cache]
    slots: 4
    listen: tcp://0.0.0.0:80
    site: {rack: {row: a}}
    disks: [{name: sda}, {name: sdb}]
    none: {}
    ipv4: [127.0.0.1, 10.1.2.3]
    ipv6: ['fe80::1']`),
  pillar: yaml('{app: {tier: front*, owners: [dba-7]}, __saltclass__: {classes: [base, roles.db.replica]}}'),
};

const nodegroups = yaml(`
  fronts: G@roles:web
  words: [G@os:Arch, or, G@os:Debian]
  nested: N@fronts and not N@names
  names: [db1, db2]
  patterns: [db*, web*]
  regexes: ['web\\d']
  listed: ['N@fronts and not db1']
  bracketed: ['web* or db*', and, 'G@os:Red Hat']
  ring: N@ring2
  ring2: N@ring`);

test.each<[string, string, boolean]>([
  ['glob', 'web[0-9].*', true],
  ['glob', 'web1', false],
  ['pcre', 'web\\d', true],
  ['pcre', 'example', false],
  ['list', 'db1, web1.example', true],
  ['grain', 'os:deb*', true],
  ['grain', 'roles:cache', true],
  ['grain', 'slots:4', true],
  ['grain', 'listen:tcp://0.0.0.0:80', true],
  ['grain', 'site:rack', true],
  ['grain', 'site:*', true],
  ['grain', 'site:*:row:a', true],
  ['grain', 'site:*:row:b', false],
  ['grain', '*:Debian', true],
  ['grain', 'disks:name:sdb', true],
  ['grain', 'none:*', false],
  ['grain', 'absent:*', false],
  ['grain_pcre', 'os:(?:arch|debian)$', true],
  ['grain_pcre', 'os:\\D+$', true],
  ['pillar', 'app:tier:fr*', true],
  ['pillar_exact', 'app:tier:fr*', false],
  ['pillar_exact', 'app:tier:front*', true],
  ['pillar_pcre', 'app:owners:^dba-\\d+$', true],
  ['ipcidr', '10.0.0.0/8', true],
  ['ipcidr', '10.1.2.4', false],
  ['ipcidr', 'fe80::/64', true],
  ['saltclass', 'roles.db*', true],
  ['saltclass', 'roles', false],
  ['compound', 'web* or db* and mq*', true],
  ['compound', '( web* or db* ) and mq*', false],
  ['compound', 'web* not G@os:Debian', false],
  ['compound', 'G|@listen|tcp:* and K@base and S@127.0.0.1 and E@(web|db)', true],
  ['compound', 'not N@names and L@a,web1.example', true],
  ['nodegroup', 'words', true],
  ['nodegroup', 'nested', true],
  ['nodegroup', 'patterns', true],
  ['nodegroup', 'regexes', true],
  ['nodegroup', 'listed', true],
  ['nodegroup', 'bracketed', false],
])('%s %s: %s', (type, expression, expected) => {
  expect(parseTarget(expression, type, { nodegroups }).matches(subject)).toBe(expected);
});

test.each([
  ['I@app:owners:dba-7 and K@base and G@os:Deb*', true],
  ['I@app:owners:dba* or J@app:owners:d.* or I@app:* or I@*:tier or K@ba* or N@owned', false],
])('with exactPillar, %s: %s', (expression, expected) => {
  const options = { nodegroups: yaml('owned: I@app:owners:d*'), exactPillar: true };
  expect(parseTarget(expression, 'compound', options).matches(subject)).toBe(expected);
});

test('a plain list names its minions, known or not', () => {
  expect(parseTarget('a,b,,a', 'list').ids).toEqual(['a', 'b']);
  expect(parseTarget('names', 'nodegroup', { nodegroups }).ids).toEqual(['db1', 'db2']);
  expect(parseTarget('a*', 'glob').ids).toBeUndefined();
});

test.each([
  ['grian', 'a:b', 'Did you mean "grain"?'],
  ['pcre', 'web(', "Invalid regular expression in the target 'web('"],
  ['grain', 'os', 'Write it as KEY:VALUE'],
  ['grain_pcre', 'os:(', 'Invalid regular expression'],
  ['ipcidr', '10.0.0', 'Invalid IP/CIDR target'],
  ['ipcidr', '10.1.2.3/8', 'Did you mean "10.0.0.0/8"?'],
  ['compound', '', 'it is empty'],
  ['compound', 'a b', "'and' or 'or' is missing before 'b'"],
  ['compound', 'a and', 'a target is missing at its end'],
  ['compound', 'or a', "a target is missing before 'or'"],
  ['compound', '( a', 'never closed'],
  ['compound', 'a )', "a ')' has no '('"],
  ['compound', 'not (a or b)', 'needs a space on each side'],
  ['compound', 'R@%web', 'not supported'],
  ['compound', `${'not '.repeat(200)}a`, 'nested more than 100 deep'],
  ['nodegroup', 'front', 'Did you mean "fronts"?'],
  ['nodegroup', 'ring', 'ring -> ring2 -> ring'],
])('a broken %s target names its cause: %.20s', (type, expression, cause) => {
  let message = '';
  try {
    parseTarget(expression, type, { nodegroups });
  } catch (error) {
    message = describeError(error);
  }
  expect(message).toContain(cause);
});

test('a compound target means what its tree of operators does', () => {
  type Term = [text: string, truth: boolean];
  const { term } = fc.letrec<{ term: Term }>((tie) => ({
    term: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom<Term>(['web*', true], ['G@os:Arch', false]),
      tie('term').map(([text, truth]): Term => [`not ${text}`, !truth]),
      fc
        .tuple(tie('term'), tie('term'), tie('term'))
        .map(([a, b, c]): Term => [`( ${a[0]} or ${b[0]} and ${c[0]} )`, a[1] || (b[1] && c[1])]),
    ),
  }));
  fc.assert(
    fc.property(term, ([text, truth]) => parseTarget(text, 'compound').matches(subject) === truth),
    { seed: 1 },
  );
});

test('without a pillar, a target is decided only if every pillar would decide it so', () => {
  const { text } = fc.letrec<{ text: string }>((tie) => ({
    text: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('web*', 'db*', 'I@app:tier:f*', 'J@app:tier:f', 'K@base'),
      tie('text').map((inner) => `not ${inner}`),
      fc.tuple(tie('text'), fc.constantFrom('and', 'or'), tie('text')).map((words) => `( ${words.join(' ')} )`),
    ),
  }));
  fc.assert(
    fc.property(text, (expression) => {
      const target = parseTarget(expression, 'compound');
      const [blind, ...known] = [undefined, subject.pillar, new Map()].map((pillar) =>
        target.matches({ ...subject, pillar }),
      );
      return blind === undefined ? expression.includes('@') : known.every((verdict) => verdict === blind);
    }),
    { seed: 1 },
  );
});

test.each([
  ['not G@os:Arch', undefined],
  ['not S@10.0.0.0/8', undefined],
  ['not N@gone', undefined],
  ['web* or G@os:Arch', true],
  ['db* and not N@gone', false],
])('without grains or the group, %s: %s', (expression, expected) => {
  const target = parseTarget(expression, 'compound', { onUnknownGroup() {} });
  expect(target.matches({ ...subject, grains: undefined })).toBe(expected);
});

test.each([
  ['a regular expression', 'not P@long:(a+)+b'],
  ['a glob', `not G@long:*${'a'.repeat(30_000)}b*`],
  ['a path of stars', `not G@${'*:'.repeat(31)}x`],
])('under a time limit, %s that would run for ever is an error', (_what, expression) => {
  const deep = yaml(`${'{a: '.repeat(16)}1${'}'.repeat(16)}`);
  const grains = new Map([...deep, ['long', 'a'.repeat(100_000)]]);
  const match = () =>
    parseTarget(expression, 'compound', { timeLimit: new TimeLimit(50) }).matches({ ...subject, grains });
  expect(match).toThrow('takes too long');
});
