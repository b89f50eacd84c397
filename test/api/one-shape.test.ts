import { parseJson, toJson } from '@saltern/codecs';
import { mapping } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchApi } from '../support/api.ts';
import { awkwardText, jsonScalar, nestedValues } from '../support/arbitrary-values.ts';

/** The keys that Salt's batch mode reads from a return, or writes into it. */
const telling = fc.constantFrom('retcode', 'ret', 'return', 'result', 'success', 'out', 'jid', 'failed');
const anyValue = nestedValues(jsonScalar, fc.oneof(telling, awkwardText));
const withRetcode = fc
  .tuple(fc.oneof(fc.integer({ min: -1, max: 300 }), anyValue), anyValue)
  .map(([retcode, stdout]) => mapping({ stdout, retcode }));

test('local and local_batch give each minion the same return, which is the one that it made', async () => {
  const { send, login } = await scratchApi({ minions: ['a', 'b'] });
  const token = await login();
  const agree = fc.asyncProperty(fc.oneof(anyValue, withRetcode), async (value) => {
    const job = { tgt: '*', fun: 'test.echo', kwarg: new Map([['text', value]]) };
    const body = toJson([
      { client: 'local', ...job },
      { client: 'local_batch', batch: 1, ...job },
    ]);
    const [plain, ...batched] = parseJson((await send('/', { token, body })).text).get('return');
    // As text, in which the order of keys and the kind of each number show.
    const shown = (entries) => entries.map((entry) => toJson(entry)).sort();
    expect(batched.map(({ size }) => size)).toEqual([1, 1]);
    expect(shown(batched.flatMap((one) => [...one]))).toEqual(shown([...plain]));
    expect(shown([...plain])).toEqual(shown(['a', 'b'].map((minion) => [minion, value])));
  });
  await fc.assert(agree, { seed: 7, numRuns: 60 });
});

test("a failed state has only Salt's keys, unless the full return is asked for", async () => {
  const { runAs } = await scratchApi({ minions: ['a'], files: { 'salt/bad.sls': 'x: test.fail_without_changes' } });
  const job = { tgt: 'a', fun: 'state.apply', arg: ['bad'] };
  const compound = { tgt: 'a', fun: ['test.ping', 'state.apply'], arg: [[], ['bad']] };
  const [plain, joined, full] = (await runAs('admin', job, compound, { ...job, full_return: true })).body.return;
  const results = [plain.a, joined.a['state.apply'], full.a.ret].map((run) => Object.values(run)[0]);
  expect(results.map(({ result, __source__ }) => [result, __source__])).toEqual([
    [false, undefined],
    [false, undefined],
    [false, [{ role: 'declared', file: 'bad.sls', line: 1 }]],
  ]);
});

test('rollout options reach the master, and values survive each format', async () => {
  const { fleet, send, login, runAs } = await scratchApi({ minions: ['a', 'b'] });
  const failing = { client: 'local_batch', tgt: '*', fun: 'test.retcode', batch: 1 };
  const halted = await runAs('admin', { ...failing, max_failures: 0 });
  expect(halted.body.return).toEqual([{ a: true }]);
  expect(halted.headers.get('X-Halted-Jobs')).toMatch(/^\d{20}$/);
  expect((await runAs('admin', { ...failing, max_failures: 1, full_return: true })).body.return).toMatchObject([
    { a: { ret: true, retcode: 42 } },
    { b: { ret: true, retcode: 42 } },
  ]);
  const checked = { tgt: '*', fun: 'test.ping', 'batch-size': '1', health_check: 'test.false', health_timeout: '0s' };
  const [{ jid }] = (await runAs('admin', { ...checked, client: 'local_async' })).body.return;
  expect((await fleet.untilStatus(jid, ({ status }) => status === 'halted')).sizes).toEqual([1]);

  const token = await login();
  const echoed = async (type, body, Accept = 'application/json') =>
    (await send('/', { token, body, headers: { 'Content-Type': type, Accept } })).text;
  const value = '{"2": 1.0, "1": 123456789012345678901234567890}';
  const yaml = `\ufeffclient: local\r\ntgt: a\r\nfun: test.echo\r\narg: [${value}]\r\n`;
  const form = `client=local&tgt=a&fun=test.echo&kwarg=${encodeURIComponent(`{text: ${value}}`)}`;
  expect(await echoed('text/yaml', yaml)).toBe(`{"return": [{"a": ${value}}]}`);
  expect(await echoed('application/x-www-form-urlencoded', form)).toBe(`{"return": [{"a": ${value}}]}`);
  expect(await echoed('text/yaml', yaml, 'application/x-yaml')).toContain("'2': 1.0");

  const words = { tgt: 'a', fun: 'test.arg', arg: ['1', 'k=2'], kwarg: { text: '3' }, show_jid: true };
  const { body, headers } = await runAs('admin', words);
  expect(body.return[0].a).toMatchObject({ args: ['1'], kwargs: { k: 2, text: '3' } });
  expect(headers.get('X-Ignored-Keys')).toBe('show_jid');
});
