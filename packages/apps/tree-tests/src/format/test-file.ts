import { readFileSync } from 'node:fs';
import { parseYaml, yamlLocator } from '@saltern/codecs';
import type { Minion } from '@saltern/impact';
import { clone, decodeText, didYouMean, isMapping, type Mapping, mergeInto } from '@saltern/values';
import { type Expectations, readExpectations } from '../expectations/index.ts';
import { DEFAULT_SYSTEM, grainsOf, SYSTEM_NAMES } from '../systems.ts';
import { readAnswers } from './answers.ts';
import { Entry } from './entry.ts';
import { DEFAULT_MINION, TEST_KEYS } from './keys.ts';

/** One test, for one of its minions on one of its systems. */
export interface TreeTest {
  readonly name: string;
  readonly file: string;
  readonly line: number;
  readonly minion: Minion;
  /** Only if the test names it. */
  readonly system?: string;
  /** Without those of its system. */
  readonly ownGrains: Mapping;
  readonly converges: boolean;
  readonly expectations: Expectations;
}

function readSystem(entry: Entry): string {
  const name = entry.text().toLowerCase();
  const hint = didYouMean(name, SYSTEM_NAMES) ?? `Use ${SYSTEM_NAMES.join(', ')}, and change its grains.`;
  return SYSTEM_NAMES.includes(name) ? name : entry.refuse(`There is no system "${name}"`, hint);
}

function readTest(entry: Entry): TreeTest[] {
  if (!isMapping(entry.value)) entry.refuse(`The test "${entry.key}" must be a mapping, with at least "expect"`);
  const { minion, system, grains, pillar, sls, saltenv, pillarenv, answers, converge, expect } =
    entry.fields(TEST_KEYS);
  if (!expect) return entry.refuse(`The test "${entry.key}" expects nothing`, 'Give it "expect".');
  const expectations = readExpectations(expect, sls !== undefined);
  const ownGrains = grains?.mapping() ?? new Map();
  const given = {
    pillar: pillar?.mapping(),
    sls: sls?.texts(),
    saltenv: saltenv?.text(),
    pillarenv: pillarenv?.text(),
    answers: answers && readAnswers(answers),
  };
  const converges = (converge?.flag() ?? true) && expectations.error === undefined;
  const [ids, systems] = [minion?.texts() ?? [DEFAULT_MINION], system?.items().map(readSystem) ?? [undefined]];
  return ids.flatMap((id) =>
    systems.map((name) => {
      const variant = [ids.length > 1 && id, systems.length > 1 && name].filter(Boolean).join(', ');
      return {
        name: variant ? `${entry.key} (${variant})` : entry.key,
        file: entry.file,
        line: entry.line,
        minion: { ...given, id, grains: mergeInto(grainsOf(name ?? DEFAULT_SYSTEM, id), clone(ownGrains)) },
        system: name,
        ownGrains,
        converges,
        expectations,
      };
    }),
  );
}

/** Throws a `UserError` with the line of the first thing that is wrong. */
export function readTestFile(file: string): TreeTest[] {
  const text = decodeText(readFileSync(file), file);
  const root = new Entry(parseYaml(text, { file }), file, yamlLocator(text));
  if (!isMapping(root.value) || root.value.size === 0) root.refuse('The file must map the names of tests to tests');
  return root.entries().flatMap(readTest);
}
