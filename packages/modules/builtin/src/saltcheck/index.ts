import { callFunction } from '@saltern/engine';
import { arg, type Context, defineFunction } from '@saltern/kit';
import {
  compareText,
  isMapping,
  type Loose,
  type Mapping,
  mapping,
  type Numeric,
  str,
  toNumber,
  UserError,
} from '@saltern/values';
import * as z from 'zod';
import { runTest, seconds } from './run-test.ts';
import { TestFiles } from './test-files.ts';

const saltenv = arg.text.optional().describe("The environment; else the minion's, or `base`.");
const only_fails = arg.flag.default(false).describe('Show only the tests that fail.');
const pillar = arg.mapping.optional().describe('Values to lay over the pillar, as for `state.apply`.');

const environmentOf = (named: string | undefined, { settings }: Context): string => named || settings.saltenv || 'base';

const hasStatus = (word: string, verdict: Mapping): boolean => str(verdict.get('status') ?? '').startsWith(word);

async function runTestsOf(
  names: readonly string[],
  options: { saltenv?: string; check_all?: boolean; only_fails: boolean; pillar?: Mapping },
  caller: Context,
): Promise<Loose> {
  const { pillar: override } = options;
  const context = override ? caller.derive({ pillar: { pillarenv: caller.settings.pillarenv, override } }) : caller;
  const files = await TestFiles.of(context, environmentOf(options.saltenv, context), override);
  const reports: { sls: string; verdicts: [Loose, Mapping][] }[] = [];
  for (const sls of new Set(names.flatMap((name) => files.slsMatching(name)))) {
    const verdicts: [Loose, Mapping][] = [];
    for (const [name, test] of await files.testsIn(await files.pathsFor(sls, options.check_all ?? false)))
      verdicts.push([name, await runTest(test, context)]);
    reports.push({ sls, verdicts });
  }
  const all = reports.flatMap(({ verdicts }) => verdicts.map(([, verdict]) => verdict));
  const count = (word: string): number => all.filter((verdict) => hasStatus(word, verdict)).length;
  caller.setExitStatus(count('Fail') > 0 ? 1 : 0);
  const shown = reports.map(({ sls, verdicts }) => {
    const kept = verdicts.filter(([, verdict]) => !options.only_fails || hasStatus('Fail', verdict));
    return options.only_fails && kept.length === 0 ? {} : { [sls]: new Map(kept) };
  });
  const totals = {
    'Execution Time': seconds(all.reduce((sum, verdict) => sum + toNumber(verdict.get('duration') as Numeric), 0)),
    Passed: count('Pass'),
    Failed: count('Fail'),
    Skipped: count('Skip'),
    'Missing Tests': reports.filter(({ verdicts }) => verdicts.length === 0).length,
  };
  shown.sort((left, right) => compareText(Object.keys(left).join(), Object.keys(right).join()));
  return [...shown, { 'TEST RESULTS': totals }] as Loose;
}

async function statesOfTop(
  { saltenv: named, pillar }: { saltenv?: string; pillar?: Mapping },
  context: Context,
): Promise<string[]> {
  const environment = environmentOf(named, context);
  const top = await context.functions.call('state.show_top', [], mapping({ saltenv: environment, pillar }));
  const names = isMapping(top) ? top.get(environment) : undefined;
  if (Array.isArray(names)) return names.map(str);
  throw new UserError(
    `The top file gives this minion nothing in '${environment}'${isMapping(top) ? '' : `: ${str(top)}`}`,
  );
}

export const functions = {
  run_state_tests: defineFunction({
    doc:
      'Runs the tests that lie beside SLS files and those that they include. It fails if a test does.\n\n' +
      'The tests of `a.b.c` are in `a/b/c/saltcheck-tests/init.tst`, `a/b/saltcheck-tests/c.tst` and ' +
      '`a/saltcheck-tests/b/c.tst`. The setting `saltcheck_test_location` names another folder. The files are ' +
      'rendered as Jinja and YAML, and map names to tests as `saltcheck.run_test` takes them.',
    examples: ["salt 'web*' saltcheck.run_state_tests nginx,users"],
    args: z.object({
      state: arg.list(arg.text).describe('The SLS files, as a list or separated by commas.'),
      saltenv,
      check_all: arg.flag.default(false).describe('Run every file in their folders of tests.'),
      only_fails,
      pillar,
    }),
    run: (args, context) =>
      runTestsOf(
        args.state.flatMap((text) => text.match(/[^\s,]+/g) ?? []),
        args,
        context,
      ),
  }),
  run_highstate_tests: defineFunction({
    doc: 'Runs the tests of all that the top file gives this minion. It fails if a test does.',
    examples: ["salt '*' saltcheck.run_highstate_tests only_fails=True"],
    args: z.object({ saltenv, only_fails, pillar }),
    run: async (args, context) => runTestsOf(await statesOfTop(args, context), args, context),
  }),
  report_highstate_tests: defineFunction({
    doc: "Which of the top file's SLS files for this minion have tests. It fails if one has none.",
    args: z.object({ saltenv }),
    async run(args, context) {
      const files = await TestFiles.of(context, environmentOf(args.saltenv, context));
      const [tested, missing]: [string[], string[]] = [[], []];
      for (const sls of await statesOfTop(args, context))
        ((await files.pathsFor(sls, false)).length > 0 ? tested : missing).push(sls);
      context.setExitStatus(Math.min(missing.length, 255));
      const report = { 'Missing Tests': missing.length, 'States missing tests': missing, 'States with tests': tested };
      return { 'TEST REPORT RESULTS': report };
    },
  }),
  run_test: defineFunction({
    doc:
      'Runs one test, and returns its `status` and `duration`.\n\n' +
      'A test calls its `module_and_function` with `args`, `kwargs` and `pillar_data`. Its `assertion` compares ' +
      '`expected_return` with the result: `assertEqual`, `assertNotEqual`, `assertIn`, `assertNotIn`, ' +
      '`assertGreater`, `assertGreaterEqual`, `assertLess` or `assertLessEqual`. The expected value goes first, so ' +
      '`assertLess` with 0 passes for a result above 0. `assertTrue`, `assertFalse`, `assertEmpty` and ' +
      '`assertNotEmpty` look at the result alone.\n\n' +
      '`assertion_section` picks a part of the result, by keys that `assertion_section_delimiter` or `:` separates. ' +
      '`assertions` is a list of several. `skip` skips the test, `output_details` adds the call to the report, and ' +
      '`print_result: False` keeps the result out of it. A test of `saltcheck.state_apply` needs no assertion.',
    examples: ["salt '*' saltcheck.run_test test='{module_and_function: test.ping, assertion: assertTrue}'"],
    args: z.object({ test: arg.mapping.describe('The test, as a file has it under its name.') }),
    run: ({ test }, context) => runTest(test, context),
  }),
  state_apply: defineFunction({
    doc: 'As `state.apply`, for a test that sets something up or takes it down.',
    args: z.object({
      state_name: arg.of('text', 'list of texts').describe('The SLS files.'),
      kwargs: arg.mapping.describe('The arguments of `state.apply`.'),
    }),
    keywords: 'kwargs',
    async run({ state_name, kwargs }, context) {
      const { value, status } = await callFunction(context, 'state.apply', [state_name], kwargs);
      context.setExitStatus(status);
      return value;
    },
  }),
};
