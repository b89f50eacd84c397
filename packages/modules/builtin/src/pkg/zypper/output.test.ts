import { expect, test } from 'vitest';
import { elementsOf, parseInfo, parseLocks, parseSummary } from './output.ts';

test('a summary gives packages only, and a version that comes outranks one that goes', () => {
  const xml = `<install-summary download-size="1"><to-install>
<solvable type="package" name="kernel" edition="6.2-1" arch="x86_64"/><solvable type="pattern" name="lamp" edition="1" arch="noarch"/>
</to-install><to-remove>
<solvable type="package" name="kernel" edition="6.0-1" arch="x86_64"/><solvable kind="package" name="libc" edition="1-1" arch="i586"/>
</to-remove></install-summary>`;
  expect(Object.fromEntries(parseSummary(xml, 'x86_64'))).toEqual({ kernel: '6.2-1', 'libc.i586': '' });
});

test('text is unescaped once', () => {
  const xml = '<update name="a&amp;lt;" kind="patch">\n<source url="x"/><summary>R&amp;D &lt;1&gt;</summary></update>';
  expect(elementsOf(xml, 'update')).toEqual([{ name: 'a&lt;', kind: 'patch', summary: 'R&D <1>' }]);
});

test('what is no package is named with its kind', () => {
  const text =
    'Information for pattern lamp:\n---\nName    : lamp\nVersion : 2-1\n\nInformation for package vim:\nVersion : 9-1\n';
  expect(Object.fromEntries(parseInfo(text))).toEqual({ 'pattern:lamp': '2-1', vim: '9-1' });
});

test('a lock without a name is no hold', () => {
  const text = '\r\ntype: package\r\nsolvable_name: vim\r\n\r\nrepo: old\r\n';
  expect([...parseLocks(text)]).toEqual([['vim', { type: 'package' }]]);
});
