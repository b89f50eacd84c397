import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Outcome } from '@saltern/check';
import { loadWorkingTree } from '@saltern/impact';
import { oncePer, UserError } from '@saltern/values';
import { type ConvergeOptions, Converger } from './converge/converger.ts';
import type { Failure } from './expectations/check.ts';
import { judge } from './expectations/index.ts';
import { readTestFile, type TreeTest } from './format/test-file.ts';
import { type Selection, selectTests } from './selection.ts';
import { configOf, type RootOptions } from './setup.ts';
import { Spelling } from './spelling.ts';

export const RULES = {
  test: 'The tree compiles to what its tests expect.',
  converge: 'The states apply, a second run changes nothing, and the saltcheck tests pass.',
  setup: 'The test files are well formed, and what they need is there.',
} as const;

export interface TestOptions extends RootOptions, Selection {
  readonly showPillar?: boolean;
  readonly converge?: ConvergeOptions;
  warn(message: string): void;
}

/** A text is the reason for a skip. */
function outcomeOf(test: TreeTest, rule: keyof typeof RULES, verdict: Failure[] | string, began: number): Outcome {
  const { file, line } = test;
  const name = rule === 'converge' ? `${test.name}: converges` : test.name;
  const known = { rule, name, file, line, durationMs: performance.now() - began };
  if (typeof verdict === 'string') return { ...known, status: 'skipped', message: verdict };
  const [first] = verdict;
  if (!first) return { ...known, status: 'passed' };
  const message = verdict.map((each) => `${file}:${each.line}: ${each.message}`).join('\n');
  return { ...known, status: 'failed', line: first.line, message };
}

/** Gives each outcome as it comes. Throws a `UserError` if the tests cannot be run at all. */
export async function* runTests(options: TestOptions): AsyncGenerator<Outcome> {
  const config = await configOf(options);
  for (const warning of config.warnings) options.warn(warning);
  const tests = selectTests(config.settings, options);
  const converger = options.converge && new Converger(config, tests, options.converge);
  const scratch = mkdtempSync(join(tmpdir(), 'saltern-test-'));
  const clean = (): void => rmSync(scratch, { recursive: true, force: true });
  process.once('exit', clean);
  const tree = await (await loadWorkingTree()).WorkingTree.open(config, scratch, options.showPillar === true);
  let spelt: Promise<Spelling> | undefined;
  const spelling = () => (spelt ??= Spelling.of(tree.files, config.settings));
  const [testsIn, compileOnce] = [oncePer(readTestFile), oncePer(({ minion }: TreeTest) => tree.compile(minion))];
  async function* minionsIn(file: string) {
    for (const test of testsIn(file)) yield await compileOnce(test);
  }
  let hasFailed = false;
  try {
    for (const test of tests) {
      let began = performance.now();
      const compiled = await tree.compile(test.minion);
      const failures = await judge(test, { ...compiled, spelling, neighbours: () => minionsIn(test.file) });
      hasFailed ||= failures.length > 0;
      yield outcomeOf(test, 'test', failures, began);
      if (!converger || !test.converges) continue;
      began = performance.now();
      const verdict = failures.length > 0 ? 'Its test has failed.' : await converger.judge(test, compiled);
      yield outcomeOf(test, 'converge', verdict, began);
    }
    if (converger && !converger.hasApplied && !hasFailed) throw new UserError('None of the tests has states to apply');
  } finally {
    await tree.close();
    process.off('exit', clean);
    clean();
  }
}
