import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchMinion } from '../../../../../../test/support/scratch-minion.ts';

/** The texts are Latin-1, so that each character is one byte of the file. */
async function editing(fun: string, args: object, before: string) {
  const minion = await scratchMinion();
  const path = join(minion.root, 'edited');
  writeFileSync(path, before, 'latin1');
  const run = (more = {}) => minion.state(fun, { name: path, ...args, ...more });
  return { run, text: () => readFileSync(path, 'latin1') };
}

const BOM = '\xef\xbb\xbf';
const markers = { marker_start: '# S', marker_end: '# E' };

test.each<[string, object, string, string]>([
  ['file.append', { text: 'a\nz' }, 'a\n\xf6', 'a\n\xf6\na\nz\n'],
  ['file.append', { text: ['b  =1', 'é'] }, 'b=1\r\n', 'b=1\r\n\xc3\xa9\r\n'],
  ['file.append', { text: 'a.c', ignore_whitespace: false }, 'abc\n', 'abc\na.c\n'],
  ['file.prepend', { text: 'a', header: true }, `${BOM}b\r\na`, `${BOM}a\r\nb\r\na`],
  ['file.replace', { pattern: '^a=.*$', repl: 'a=2' }, `${BOM}a=1\r\n\xf6`, `${BOM}a=2\r\n\xf6`],
  ['file.replace', { pattern: '\\r$', repl: '' }, 'a\r\nb\r\n', 'a\nb\n'],
  ['file.replace', { pattern: '^x(.)$', repl: 'y\\1' }, 'x\xf6\n', 'y\xf6\n'],
  ['file.replace', { pattern: '^A', repl: 'b', flags: 10 }, 'c\na\n', 'c\nb\n'],
  ['file.replace', { pattern: 'zz', repl: 'b', append_if_not_found: true }, 'a', 'a\nb\n'],
  ['file.blockreplace', { ...markers, content: 'n' }, '# S\xf6\nold\n  # E tail', '# S\xf6\nn\n# E tail'],
  ['file.blockreplace', { ...markers, content: 'n', append_newline: false }, '# S\n# E\n', '# S\nn# E\n'],
  ['file.blockreplace', { ...markers, content: 'n', insert_before_match: '^b' }, 'a\nb\n', 'a\n# S\nn\n# E\nb\n'],
  ['file.line', { mode: 'insert', location: 'start', content: 'n' }, 'a\n', 'n\na\n'],
  ['file.line', { mode: 'insert', location: 'end', content: 'n' }, 'a', 'a\nn\n'],
  ['file.line', { mode: 'insert', location: 'end', content: 'n', backup: '.bak' }, ' a\n', ' a\nn\n'],
  ['file.line', { mode: 'insert', after: '^a', before: 'c(', content: 'n' }, 'a\nb\n c(\n', 'a\nb\n n\n c(\n'],
  ['file.line', { mode: 'ensure', after: '^a', before: '^c', content: 'n' }, 'a\n b\nc\n', 'a\nn\nc\n'],
  ['file.line', { mode: 'ensure', after: 'key', content: 'key2' }, 'key1\n', 'key1\nkey2\n'],
  ['file.line', { mode: 'replace', match: 'a=.$', content: 'a=2' }, '\ta=1\r\nb', '\ta=2\r\nb'],
  ['file.line', { mode: 'delete', content: 'b' }, 'a\nb\nb\n', 'a\n'],
  ['file.keyvalue', { key: 'a', value: 9, uncomment: '#' }, '#a=0\na=1\n\xf6', 'a=9\n\xf6'],
  ['file.keyvalue', { key: 'a', value: 9, count: 0 }, 'a=1\nb=2\n', 'b=2\n'],
  ['file.keyvalue', { key: 'b', value: 2, count: -1, append_if_not_found: true }, 'a=1', 'a=1\nb=2\n'],
  ['file.comment', { regex: '^(a|b)' }, 'a\xf6\r\nb\r\nca', '#a\xf6\r\n#b\r\nca'],
  ['file.uncomment', { regex: '^a' }, '  #a 1\n', '  a 1\n'],
  ['file.uncomment', { regex: '^a' }, '  #a 1\n#a 2\n', '  #a 1\na 2\n'],
  [
    'ini.options_present',
    { sections: { s: { a: 2, b: 3 } } },
    '[s]\r\n;\xf6\r\na=1\r\n',
    '[s]\r\n;\xf6\r\na=2\r\nb = 3\r\n',
  ],
  ['ini.options_present', { sections: { s: { a: 1 } }, strict: true }, 't=1\n[s]\na=1\nb=2\n  more\n', '[s]\na=1\n'],
  ['ini.options_present', { sections: { top: 'x' }, separator: ' ' }, '[s]\n', 'top x\n[s]\n'],
  ['ini.sections_present', { sections: ['n'] }, '[s]\na=1', '[s]\na=1\n\n[n]\n'],
  ['ini.sections_absent', { sections: ['s'] }, '[s]\na=1\n\n; about t\n[t]\n', '; about t\n[t]\n'],
])('%s %j previews, converges and settles', async (fun, args, before, after) => {
  const { run, text } = await editing(fun, args, before);
  expect([(await run({ test: true })).result, text()]).toEqual([null, before]);
  expect([(await run()).result, text()]).toEqual([true, after]);
  const again = await run();
  expect([again.result, again.changes, text()]).toEqual([true, {}, after]);
});

test.each<[string, object, string]>([
  ['file.append', {}, "One of 'text'"],
  ['file.replace', { pattern: '(', repl: '' }, '('],
  ['file.replace', { pattern: 'a', repl: '', flags: 'nope' }, 'Invalid re flag given: nope'],
  ['file.blockreplace', { ...markers, content: 'x\n# E', append_if_not_found: true }, 'holds the end marker'],
  ['file.line', { mode: 'ensure', content: 'n', after: 'a' }, 'Found more than expected occurrences in "after"'],
  ['file.line', { mode: 'insert', content: 'n', after: 'z' }, 'Neither before or after was found'],
  ['file.keyvalue', { key: 'a', value: '1\nb=2' }, 'line break'],
  ['ini.options_present', { sections: { s: { a: '1\nb=2' } } }, 'line break'],
  ['ini.options_present', { sections: { s: { 'a=1': 2 } } }, 'cannot be the name of an option'],
  ['ini.sections_present', { sections: ['s]\n[t'] }, 'cannot be the name of a section'],
])('%s %j fails and leaves the file', async (fun, args, comment) => {
  const { run, text } = await editing(fun, args, 'a=0\na=0\n');
  expect(await run()).toMatchObject({ result: false, comment: expect.stringContaining(comment) });
  expect(text()).toBe('a=0\na=0\n');
});
