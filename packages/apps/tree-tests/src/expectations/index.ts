import type { CompiledMinion } from '@saltern/impact';
import type { Entry } from '../format/entry.ts';
import { EXPECT_KEYS } from '../format/keys.ts';
import { type Check, excerpt, type Failure, failure, failuresOf, type Subject } from './check.ts';
import { fileChecks, noFileChecks } from './files.ts';
import { isEmptyPillar, noPillarChecks, pillarChecks, topChecks } from './pillar-and-top.ts';
import { noStateChecks, orderChecks, stateChecks } from './states.ts';

export interface Expectations {
  readonly error?: { readonly text: string; readonly line: number };
  readonly checks: readonly Check[];
  /** With a wrong root or id nothing is compiled, and whatever must be absent would be. */
  readonly needsStates: boolean;
  readonly needsPillar: boolean;
}

const READERS: Readonly<Record<Exclude<keyof typeof EXPECT_KEYS, 'error'>, (entry: Entry) => Check[]>> = {
  compiles: (entry) => (entry.flag() ? [] : entry.refuse('"compiles" can only be true', 'Expect an "error".')),
  top: topChecks,
  pillar: pillarChecks,
  no_pillar: noPillarChecks,
  states: stateChecks,
  no_states: noStateChecks,
  order: orderChecks,
  files: fileChecks,
  no_files: noFileChecks,
};

export function readExpectations(entry: Entry, namesSls: boolean): Expectations {
  const { error, ...others } = entry.fields(EXPECT_KEYS);
  if (namesSls) others.top?.refuse('A test with "sls" does not read the top file');
  for (const other of error ? Object.values(others) : []) other.refuse(`"${other.key}" cannot stand beside "error"`);
  return {
    needsStates: !others.top && Object.keys(others).some((key) => !key.endsWith('pillar')),
    needsPillar: !others.pillar && others.no_pillar !== undefined,
    error: error && { text: error.text(), line: error.line },
    checks: Object.entries(others).flatMap(([key, field]) => READERS[key as keyof typeof READERS](field)),
  };
}

export const isGivenNothing = ({ highstate }: CompiledMinion): boolean =>
  [...(highstate.tops?.values() ?? [])].flat().length === 0;

export async function judge(
  test: { readonly line: number; readonly expectations: Expectations },
  compiled: Subject,
): Promise<Failure[]> {
  const { error, checks, needsStates, needsPillar } = test.expectations;
  const { highstate, shown } = compiled;
  const faults = async (): Promise<string> => excerpt(shown.finish([...new Set(await shown.faults())].join('\n')));
  const { saltenv } = highstate.minion;
  if (saltenv !== undefined && !(await highstate.revision.files.environments()).includes(saltenv))
    return failure(test, `There is no environment "${saltenv}".`);
  if (highstate.lacksGroups) return failure(test, 'A top file names node groups. Give -c a config that defines them.');
  if (highstate.unknown) return failure(test, `${highstate.unknown}. Say what it returns under "answers".`);
  if (error) {
    if (highstate.faults.some(({ message }) => message.includes(error.text))) return [];
    const found = highstate.faults.length > 0 ? `found:\n${await faults()}` : 'it compiles.';
    return failure(error, `Expected an error with "${error.text}", but ${found}`);
  }
  if (highstate.faults.length > 0) return failure(test, `It does not compile:\n${await faults()}`);
  if (needsStates && isGivenNothing(compiled))
    return failure(test, 'No top file gives this minion any SLS. If that is right, expect "top: []".');
  if (needsPillar && isEmptyPillar(highstate.pillar))
    return failure(test, 'This minion has no pillar at all. If that is right, expect "pillar: {}".');
  return failuresOf(checks, compiled);
}
