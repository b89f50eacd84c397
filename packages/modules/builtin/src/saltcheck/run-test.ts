import { toJson } from '@saltern/codecs';
import { callFunction } from '@saltern/engine';
import type { Context } from '@saltern/kit';
import { float, isMapping, isTruthy, lookup, type Mapping, mapping, messageOf, str, type Value } from '@saltern/values';
import { ASSERTIONS, type Assertion, convertedLike } from './assertions.ts';

const APPLY = 'saltcheck.state_apply';

/** Salt takes two of the keys with a hyphen too. */
const entryOf = (test: Mapping, key: string): Value => test.get(key) ?? test.get(key.replace('_', '-')) ?? null;

export const configValue = (context: Context, key: string, fallback: Value): Promise<Value> =>
  context.functions.call('config.get', [key, fallback], new Map());

export const seconds = (count: number): Value => float(Number(count.toFixed(4)));

/** The test itself, or each of its `assertions`. */
const checksOf = (test: Mapping): Value[] =>
  isTruthy(test.get('assertions')) ? [entryOf(test, 'assertions')].flat() : [test];

async function faultOf(test: Mapping, context: Context): Promise<string | undefined> {
  const fun = str(entryOf(test, 'module_and_function'));
  if (!(await context.catalog.findFunction(fun))) return `its module_and_function, ${fun}, is not available`;
  if (!isMapping(test.get('kwargs') ?? new Map())) return 'its kwargs are not a mapping';
  for (const check of fun === APPLY ? [] : checksOf(test)) {
    const assertion = isMapping(check) && ASSERTIONS.get(check.get('assertion'));
    if (!assertion) return `its assertion is none of ${[...ASSERTIONS.keys()].join(', ')}`;
    if (assertion.expects && entryOf(check, 'expected_return') === null) return 'it has no expected_return';
  }
  return undefined;
}

function judge(check: Mapping, whole: Value, call: string, isShown: boolean, isDetailed: boolean): Mapping {
  const section = isTruthy(check.get('assertion_section')) ? str(entryOf(check, 'assertion_section')) : undefined;
  const found = section ? lookup(whole, section, str(check.get('assertion_section_delimiter') ?? ':')) : whole;
  const result = found === undefined ? false : found;
  const { sign, expects, holds, says, saysBlindly } = ASSERTIONS.get(check.get('assertion')) as Assertion;
  const written = entryOf(check, 'expected_return');
  const expected = expects === 'converted' ? convertedLike(result, written) : written;
  let status = 'Pass';
  try {
    if (!holds(expected, result)) status = `Fail: ${isShown ? says(str(expected), str(result)) : saysBlindly}`;
  } catch (error) {
    status = `Fail: ${messageOf(error)}`;
  }
  if (!isDetailed) return mapping({ status });
  return mapping({
    status,
    [`module.function [args]${section ? ' assertion_section' : ''}`]: section ? `${call} ${section}` : call,
    'saltcheck assertion': `${expected === null ? '' : `${str(expected)} `}${sign} ${isShown ? str(result) : 'hidden'}`,
  });
}

async function verdictOn(test: Value, context: Context): Promise<Mapping> {
  const fault = isMapping(test) ? await faultOf(test, context) : 'it is not a mapping';
  if (fault || !isMapping(test)) {
    context.log.error(`Saltcheck cannot run a test: ${fault}`);
    return mapping({ status: 'Fail - invalid test' });
  }
  if (isTruthy(test.get('skip'))) return mapping({ status: 'Skip' });
  const fun = str(entryOf(test, 'module_and_function'));
  const kwargs = new Map(test.get('kwargs') as Mapping | undefined);
  if (isTruthy(entryOf(test, 'pillar_data'))) kwargs.set('pillar', entryOf(test, 'pillar_data'));
  const { value, status } = await callFunction(context, fun, [test.get('args') ?? []].flat(), kwargs);
  if (fun === APPLY)
    return mapping({ status: status === 0 && isTruthy(value) ? 'Pass' : 'Fail: the state run failed' });

  const isShown = isTruthy(test.get('print_result') ?? true);
  const isDetailed = isTruthy(
    test.get('output_details') ?? (await configValue(context, 'saltcheck_output_details', false)),
  );
  const call = `${fun} ${toJson(entryOf(test, 'args'))}`;
  const verdicts = checksOf(test).map((check) => judge(check as Mapping, value, call, isShown, isDetailed));
  if (!isTruthy(test.get('assertions'))) return verdicts[0] as Mapping;
  const each: Mapping = new Map(verdicts.map((verdict, index) => [`assertion${index + 1}`, verdict]));
  return each.set('status', verdicts.every((verdict) => verdict.get('status') === 'Pass') ? 'Pass' : 'Fail');
}

/** Gives its `status` and `duration`. A function that fails costs only its own test. */
export async function runTest(test: Value, context: Context): Promise<Mapping> {
  const startedAtMs = performance.now();
  const verdict = await verdictOn(test, context).catch((error) => mapping({ status: `Fail: ${messageOf(error)}` }));
  return verdict.set(
    'duration',
    seconds(verdict.get('status') === 'Skip' ? 0 : (performance.now() - startedAtMs) / 1000),
  );
}
