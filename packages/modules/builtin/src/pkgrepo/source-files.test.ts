import fc from 'fast-check';
import { expect, test } from 'vitest';
import { afterEdit, bytesOf, parseTextFile, withLines } from '../../../../base/host/src/text-file.ts';
import { sourcesIn, withNewSource } from './source-files.ts';
import { type AptSource, formatSourceLine, parseSourceLine } from './source-line.ts';

const fileOf = (path: string, text: string) => parseTextFile(path, Buffer.from(text, 'latin1'));

test.each([
  'deb [arch=amd64,i386 signed-by=/k.gpg] https://example.test/apt stable main contrib # why',
  '# deb-src file:/srv/repo ./',
  'deb cdrom:[Debian 12 #1]/ bookworm main',
])('%s is written as it was read', (line) => {
  expect(formatSourceLine(parseSourceLine(line) as AptSource)).toBe(line);
});

test.each([
  '# deb lines go here',
  'deb http://example.test stable',
  'deb http://example.test ./ main',
  'deb [x] a:b c d',
])('%s is no source', (line) => {
  expect(parseSourceLine(line)).toBeUndefined();
});

test('an edit keeps the byte order mark, CRLF and Latin-1 of the other lines', () => {
  const text = (line: string): string => `\xef\xbb\xbf# caf\xe9\r\n${line}\r\ndeb   file:/b  s  main`;
  const file = fileOf('a.list', text('deb file:/a s main'));
  const [source] = sourcesIn(file);
  const lines = source?.replacedBy({ ...source, disabled: true }) ?? [];
  expect(bytesOf(withLines(file, lines)).toString('latin1')).toBe(text('# deb file:/a s main'));
});

test('an edit of a stanza keeps its comments, its spelling and an embedded key', () => {
  const text = (components: string): string =>
    `# ours\ntypes:  deb\nURIs: file:/a\nSuites: s\n${components}\nSigned-By:\n -----BEGIN\n .\n abc\n`;
  const file = fileOf('a.sources', text('components:\n main'));
  const [source] = sourcesIn(file);
  const lines = source?.replacedBy({ ...source, comps: ['main', 'extra'] }) ?? [];
  expect(withLines(file, lines).body).toBe(text('Components: main extra'));
});

test('a new stanza is read back as the same source', () => {
  const line = '# deb [arch=amd64,i386 signed-by=/k.gpg] file:/b s main';
  const file = fileOf('a.sources', 'Types: deb\nURIs: file:/a\nSuites: ./');
  const edited = afterEdit(file, withNewSource(file, file.lines, parseSourceLine(line) as AptSource));
  expect(sourcesIn(edited).map((source) => source.line)).toEqual(['deb file:/a ./', line]);
});

test('changing or removing one source of a stanza leaves exactly the others', () => {
  const some = (...words: string[]) => fc.subarray(words, { minLength: 1 }).map((chosen) => chosen.join(' '));
  const parts = [
    some('deb', 'deb-src'),
    some('file:/a', 'file:/b'),
    some('x', 'y', 'z'),
    fc.nat(),
    fc.boolean(),
  ] as const;
  const holds = (types: string, uris: string, suites: string, pick: number, removes: boolean): void => {
    const file = fileOf('a.sources', `Types: ${types}\nURIs: ${uris}\nSuites: ${suites}\nComponents: main\n`);
    const sources = sourcesIn(file);
    const [picked] = sources.splice(pick % sources.length, 1);
    const next = removes || !picked ? undefined : { ...picked, disabled: true };
    const after = sourcesIn(afterEdit(file, picked?.replacedBy(next) ?? []));
    expect(after.map(formatSourceLine).sort()).toEqual(
      [...sources, ...(next ? [next] : [])].map(formatSourceLine).sort(),
    );
  };
  fc.assert(fc.property(...parts, holds), { seed: 1 });
});
