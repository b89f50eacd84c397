import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { findingsReport, reportAsJunit, reportAsSarif, repositoryAround } from './index.ts';

const top = realpathSync(mkdtempSync(join(tmpdir(), 'ci-')));
mkdirSync(join(top, '.git'));
mkdirSync(join(top, 'salt'));
writeFileSync(join(top, 'salt/web.sls'), '');
symlinkSync('web.sls', join(top, 'salt/link.sls'));
afterAll(() => rmSync(top, { recursive: true }));

const failed = (more) => ({ status: 'failed', rule: 'r', name: 'n', file: join(top, 'salt/web.sls'), ...more });
const reportOf = (...outcomes) => ({ tool: 'saltern test', rules: { r: 'A rule.' }, outcomes });
const resultsOf = (report) => JSON.parse(reportAsSarif(report, top)).runs[0].results;

const READ_XML = `
import json, sys, xml.etree.ElementTree as xml
plain = lambda node: dict(node.attrib, tag=node.tag, text=node.text, inner=[plain(own) for own in node])
print(json.dumps(plain(xml.parse(sys.stdin.buffer).getroot()[0])))`;
const suiteOf = (report) =>
  JSON.parse(execFileSync('python3', ['-c', READ_XML], { input: reportAsJunit(report, top) }));

test('an XML parser reads back the text of a case, but for what XML cannot hold', { tags: ['python3'] }, () => {
  const text = '<a b="c">&amp; ]]> \t😀';
  const suite = suiteOf(
    reportOf(
      failed({ name: `${text}\nx`, message: `${text}\r\n\x00\x1b\x9b\ud800\uffff`, line: 3, durationMs: 1500 }),
      failed({ status: 'skipped', message: 'No root' }),
      failed({ status: 'passed', name: 'n (2)' }),
      failed({ status: 'passed' }),
    ),
  );
  expect(suite).toMatchObject({ tests: '4', failures: '1', skipped: '1', time: '1.500' });
  expect(suite.inner).toMatchObject([
    {
      name: `${text}\nx`,
      file: 'salt/web.sls',
      line: '3',
      inner: [{ tag: 'failure', type: 'r', text: `salt/web.sls:3: ${text}\n${'\ufffd'.repeat(5)}` }],
    },
    { name: 'n', inner: [{ tag: 'skipped', message: 'No root' }] },
    { name: 'n (2)', inner: [] },
    { name: 'n (2) (2)', inner: [] },
  ]);
});

test.each([
  ['salt/a b#?%é:.sls', { uri: 'salt/a%20b%23%3F%25%C3%A9%3A.sls', uriBaseId: '%SRCROOT%' }],
  ['salt/\ud800', { uri: 'salt/%EF%BF%BD', uriBaseId: '%SRCROOT%' }],
  ['salt/link.sls', { uri: 'salt/web.sls', uriBaseId: '%SRCROOT%' }],
  ['..x', { uri: '..x', uriBaseId: '%SRCROOT%' }],
  [`${'../'.repeat(20)}no where`, { uri: 'file:///no%20where' }],
])('SARIF locates %j', (path, artifactLocation) => {
  const [{ locations }] = resultsOf(reportOf(failed({ file: join(top, path) })));
  expect(locations).toEqual([{ physicalLocation: { artifactLocation, region: { startLine: 1 } } }]);
});

test('SARIF has only failures, whose text makes no placeholder or link', () => {
  const report = reportOf(failed({ message: '{{ x }} {0} [a](1)' }), failed({ status: 'passed' }));
  expect(resultsOf(report)).toMatchObject([{ level: 'error', message: { text: '{{{{ x }}}} {{0}} [a] (1)' } }]);
});

test('paths start at the top of the repository', () => expect(repositoryAround(join(top, 'salt'))).toBe(top));

test.each([
  [{}, ['failed error', 'skipped warning']],
  [{ strict: true, undecided: true }, ['failed error', 'failed warning', 'skipped note']],
])('findings with %j', (shown, expected) => {
  const findings = ['error', 'warning', 'borrowed', 'undecided'].map((severity) => ({ severity, kind: 'state' }));
  expect(findingsReport(findings, shown).outcomes.map(({ status, level }) => `${status} ${level}`)).toEqual(expected);
});

test('a clean tree is one passed case and no result', () => {
  expect(findingsReport([], {}).outcomes).toMatchObject([{ status: 'passed' }]);
  expect(resultsOf(findingsReport([], {}))).toEqual([]);
});
