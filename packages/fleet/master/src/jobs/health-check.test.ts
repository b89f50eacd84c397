import { toValue } from '@saltern/values';
import { expect, test } from 'vitest';
import { becomesHealthy, probedOf } from './health-check.ts';
import { telling } from './health-verdict.ts';

test.each([
  ['a failure past the timeout is final', { passed: false }, false],
  ['a check that the master could not make does not count', { passed: false, isVoid: true }, true],
])('%s', async (_rule, first, isHealthy) => {
  const answers = [first, { passed: true }];
  const { signal } = new AbortController();
  const probe = async () => answers.shift();
  const { passed } = await becomesHealthy({ timeoutMs: 0, soakMs: 0 }, probe, signal, () => performance.now());
  expect(passed).toBe(isHealthy);
});

const judged = (fun, value) => probedOf(fun, { failed: false, retcode: 0, value: toValue(value) });

test.each([
  ['http.query', { status: 0, error: 'connect ECONNREFUSED' }, 'connect ECONNREFUSED'],
  ['http.query', { body: 'oops', status: 503 }, 'HTTP 503'],
  ['cmd.retcode', 3, '3'],
  ['file.grep', { retcode: 1, stdout: '', stderr: 'no such file' }, 'no such file'],
  ['service.status', false, 'False'],
  ['service.status', { nginx: true, 'nginx-debug': false }, "{'nginx': True, 'nginx-debug': False}"],
  ['ps.pgrep', null, 'None'],
  ['status.pid', '', 'it gave nothing'],
  ['dig.A', [], '[]'],
  ['pkg.info_installed', {}, '{}'],
  ['state.apply', { one: { __run_num__: 0, result: null, comment: 'would start' } }, 'would start'],
  ['own.check', { healthy: false, load: 9 }, "{'healthy': False, 'load': 9}"],
  ['own.check', 'Error: no answer', 'Error: no answer'],
])('%s fails with %j', (fun, value, said) => expect(judged(fun, value)).toMatchObject({ passed: false, said }));

test.each([
  ['http.query', { body: '', status: 204 }],
  ['cmd.run', ''],
  ['cmd.run', 'error count: 0'],
  ['cmd.retcode', 0],
  ['cmd.run_all', { pid: 1, retcode: 0, stdout: '', stderr: 'a warning' }],
  ['service.status', { nginx: true }],
  ['ps.pgrep', [12]],
  ['state.apply', { one: { __run_num__: 0, result: true } }],
  ['own.check', { errors: 0, maintenance: false, load: 1 }],
])('%s passes with %j', (fun, value) => expect(judged(fun, value).passed).toBe(true));

test('a check is sent with the arguments that make it tell of a failure, or is refused', () => {
  const sent = (fun, kwargs = {}) => Object.fromEntries(telling({ fun, args: ['x'], kwargs: toValue(kwargs) }).kwargs);
  expect(sent('http.query', { raise_error: false })).toEqual({ raise_error: false, status: true });
  expect(sent('network.ping')).toEqual({ return_boolean: true });
  expect(sent('cmd.run', { ignore_retcode: true })).toEqual({});
  expect(() => sent('cmd.run', { bg: true })).toThrow('background');
  expect(() => sent('cmd.run_bg')).toThrow('background');
});
