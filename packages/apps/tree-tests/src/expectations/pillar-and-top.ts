import { equals, isMapping, lookup, type Mapping, repr } from '@saltern/values';
import type { Entry } from '../format/entry.ts';
import { absenceChecks } from './absence.ts';
import { type Check, failure, isSame, mismatch } from './check.ts';

/** saltclass describes even a node that it does not know. */
const keysOf = (pillar: Mapping = new Map()) => [...pillar.keys()].filter((key) => key !== '__saltclass__');

export const isEmptyPillar = (pillar?: Mapping): boolean => keysOf(pillar).length === 0;

const emptyPillarCheck =
  (entry: Entry): Check =>
  ({ highstate: { pillar }, shown }) =>
    isEmptyPillar(pillar)
      ? []
      : failure(entry, `The pillar should be empty, and has ${shown.finish(repr(keysOf(pillar)))}.`);

export const pillarChecks = (entry: Entry): Check[] =>
  entry.mapping().size === 0
    ? [emptyPillarCheck(entry)]
    : entry.entries().map((expected) => ({ highstate, shown }) => {
        const found = lookup(highstate.pillar ?? null, expected.key);
        if (found !== undefined && isSame(found, expected.value)) return [];
        const told = found === undefined ? 'no such key' : shown.pillarAt(expected.key);
        return failure(expected, mismatch(`The pillar's ${expected.key} differs.`, repr(expected.value), told));
      });

export const noPillarChecks = (entry: Entry): Check[] =>
  absenceChecks(entry, (item) => {
    const key = item.text();
    return {
      isSpelt: (spelling) => key.split(/[:.]/).every((part) => /^\d+$/.test(part) || spelling.hasName(part)),
      check({ highstate: { pillar = null } }) {
        // A template writes pillar.db.port, and so might a test.
        const found = [key, key.replaceAll('.', ':')].find((each) => lookup(pillar, each) !== undefined);
        return found === undefined ? [] : failure(item, `The pillar has ${found}, and should not.`);
      },
    };
  });

function described(tops: Iterable<readonly [string, readonly string[]]>): string {
  const filled = [...tops].filter(([, names]) => names.length > 0);
  const parts = filled.map(([saltenv, names]) => `${saltenv}: ${[...new Set(names)].sort().join(', ')}`);
  return parts.sort().join('; ') || 'nothing';
}

export function topChecks(entry: Entry): Check[] {
  const namesIn = (list: Entry): string[] => (equals(list.value, []) ? [] : list.texts());
  const expected = described(
    isMapping(entry.value) ? entry.entries().map((list) => [list.key, namesIn(list)]) : [['base', namesIn(entry)]],
  );
  return [
    ({ highstate, shown }) => {
      const found = described(highstate.tops ?? []);
      return found === expected ? [] : failure(entry, mismatch('The top file differs.', expected, shown.finish(found)));
    },
  ];
}
