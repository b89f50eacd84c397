import { mkdirSync, readFileSync, renameSync, rmdirSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { createLogger, filteredLog } from './log.ts';

function logToFile(format) {
  const path = join(scratchFolder({}), 'log/minion');
  return { path, log: createLogger({ level: 'quiet', format, file: { path, level: 'info' } }) };
}

const linesOf = (path) => readFileSync(path, 'utf8').split('\n').slice(0, -1);
const messagesOf = (path) => linesOf(path).map((line) => line.replace(/^.*?\] /, ''));

test("a JSON line has the fields of its logger and that one's parents, each once", () => {
  const { path, log } = logToFile('json');
  log.child({ minion: 'web"1\n', jid: '1' }).child({ jid: '2' }).warn('100%s done');
  log.info('plain');
  log.debug('below the level');
  const always = { time: expect.stringMatching(/^\d{4}-.*Z$/), pid: process.pid, hostname: expect.any(String) };
  expect(linesOf(path).map((line) => JSON.parse(line))).toEqual([
    { ...always, level: 'warn', minion: 'web"1\n', jid: '2', msg: '100%s done' },
    { ...always, level: 'info', msg: 'plain' },
  ]);
  expect(linesOf(path)[0].match(/"jid"/g)).toHaveLength(1);
});

test('a text line has the time, the level and a message that cannot drive a terminal', () => {
  const { path, log } = logToFile('text');
  log.child({ jid: '1' }).warn('red \x1b[31m');
  expect(linesOf(path)).toEqual([expect.stringMatching(/^\d{4}-\S+Z \[WARNING \] red \\u001b\[31m$/)]);
});

test('a filter holds for children too, and loses no field', () => {
  const { path, log } = logToFile('json');
  const redacting = filteredLog(log.child({ minion: 'web1' }), (message) => message.replace('hunter2', '***'));
  redacting.child({ jid: '1' }).error('the password hunter2');
  expect(JSON.parse(linesOf(path)[0])).toMatchObject({ minion: 'web1', jid: '1', msg: 'the password ***' });
});

test.each([
  ['renamed', (path) => renameSync(path, `${path}.1`)],
  ['replaced', (path) => [renameSync(path, `${path}.1`), writeFileSync(path, '', { mode: 0o600 })]],
  ['removed with its folder', (path) => rmSync(join(path, '..'), { recursive: true })],
  ['emptied', (path) => truncateSync(path)],
])('after the file is %s, lines go to its name', (_how, rotate) => {
  const { path, log } = logToFile('text');
  log.info('before');
  rotate(path);
  log.info('after');
  expect(messagesOf(path)).toEqual(['after']);
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test('while no new file can be made, the renamed one takes the lines', () => {
  const { path, log } = logToFile('text');
  log.info('one');
  renameSync(path, `${path}.1`);
  mkdirSync(path);
  log.info('two');
  rmdirSync(path);
  log.info('three');
  expect([messagesOf(`${path}.1`), messagesOf(path)]).toEqual([['one', 'two'], ['three']]);
});
