import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { localFiles } from './local/files.ts';
import { bytesOf, LARGEST_EDITED_BYTES, parseTextFile, readTextFile, saveTextFile, withLines } from './text-file.ts';

const piece = fc.oneof(
  fc.constantFrom('\n', '\r\n', '\r', '\ufeff', 'é', '💀', '\u{1f480}\u{1f4ff}', 'a').map((text) => Buffer.from(text)),
  fc.uint8Array({ min: 1, maxLength: 4 }).map((bytes) => Buffer.from(bytes)),
);
const anyBytes = fc.array(piece).map((pieces) => Buffer.concat(pieces));

test('any bytes are written back as they were read', () => {
  const property = fc.property(anyBytes, (bytes) => {
    const file = parseTextFile('/f', bytes);
    expect(bytesOf(withLines(file, file.lines))).toEqual(bytes);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('an added line leaves all bytes before it', () => {
  const property = fc.property(anyBytes, (bytes) => {
    const file = parseTextFile('/f', bytes);
    expect(bytesOf(withLines(file, [...file.lines, 'x'])).subarray(0, bytes.length)).toEqual(bytes);
  });
  fc.assert(property, { seed: 2, numRuns: 200 });
});

test.each(['💀', 'é', '\r\n'])('%j is kept whole where a large file is cut into pieces', (text) => {
  const bytes = Buffer.concat([Buffer.alloc(2 ** 20 - 1, 'a'), Buffer.from(text), Buffer.from([0xff])]);
  const file = parseTextFile('/f', bytes);
  expect(file.body.slice(2 ** 20 - 1)).toBe(`${text}\udcff`);
  expect(bytesOf(withLines(file, file.lines)).equals(bytes)).toBe(true);
});

test('too many lines are refused only to an edit that goes by lines', () => {
  const file = parseTextFile('/f', Buffer.alloc(10_000_001, '\n'));
  expect(bytesOf({ file, body: file.body.trim() })).toHaveLength(0);
  expect(() => file.lines).toThrow('/f has more than 10 million lines');
});

test('UTF-16 is refused with a hint', () => {
  expect(() => parseTextFile('/f', Buffer.from('a=1', 'utf16le'))).toThrow('on a binary file: /f');
});

test('a file past the limit, and a folder, are refused', () => {
  const folder = scratchFolder({ big: '' });
  truncateSync(join(folder, 'big'), LARGEST_EDITED_BYTES + 1);
  expect(() => readTextFile(localFiles, join(folder, 'big'))).toThrow('larger than 400 MiB');
  expect(() => readTextFile(localFiles, folder)).toThrow('not a regular file');
});

test("another writer's change is not overwritten", () => {
  const path = join(scratchFolder({ f: 'old\n' }), 'f');
  const file = readTextFile(localFiles, path);
  writeFileSync(path, 'theirs\n');
  expect(() => saveTextFile(localFiles, withLines(file, ['ours']))).toThrow('changed by something else');
  expect(readFileSync(path, 'utf8')).toBe('theirs\n');
});
