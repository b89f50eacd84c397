import { pack, unpack } from '@saltern/codecs';
import { createLogger } from '@saltern/config';
import { parseTarget, TimeLimit } from '@saltern/targeting';
import { float, type Mapping, mapping, str, toValue, UserError, type Value } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deflated, inflated } from '../kept-pillar.ts';
import { Matcher } from '../matching.ts';
import { MinionData } from '../minion-data.ts';
import { keyListOf, Narrower, pickerOf } from './narrowing.ts';

const IDS = ['a1', 'a2', 'b1', 'b2', 'c1'];
const TEXTS = [
  'a',
  'b',
  'A',
  'ab',
  'a:b',
  'a|b',
  '0',
  '1',
  'on',
  '*',
  '',
  'é',
  '\ud800',
  '10.0.1.7',
  '10.0.12.7',
  '::1',
];
const text = fc.constantFrom(...TEXTS);
const scalar = fc.oneof(text, fc.constantFrom<Value>(0, 1, -200, 70_000, 1.5, float(1), true, null, 2n ** 70n));
const key = fc.oneof({ weight: 4, arbitrary: fc.constantFrom('a', 'b', 'a:b') }, { weight: 3, arbitrary: scalar });
const mappingOf = (item: fc.Arbitrary<Value>) =>
  fc.array(fc.tuple(key, item), { maxLength: 4 }).map((all) => new Map(all) as Mapping);
const nested = (item: fc.Arbitrary<Value>) =>
  fc.oneof(scalar, fc.array(item, { maxLength: 3 }), mappingOf(item), mappingOf(item));
/** A few of these leave gaps in a pillar's outline, at any depth. */
const leaf = fc.oneof(scalar, fc.constantFrom('a'.repeat(400), 'b'.repeat(1100), 0xc1));
const value = nested(nested(nested(leaf)));
const extras = fc.constantFrom(
  {},
  { ipv4: ['127.0.0.1', '10.0.1.7'], ipv6: '::1' },
  { ipv4: '10.0.12.7', __saltclass__: { classes: ['a', 'ab'] } },
  { large: 'x'.repeat(2000) },
  { ['k'.repeat(1100)]: 'no outline' },
  { large: 'x'.repeat(2000), _errors: ['failed'] },
);
const document = fc.tuple(mappingOf(value), extras).map(([own, more]) => pack(new Map([...own, ...mapping(more)])));

const part = fc.oneof(fc.constantFrom('a', 'b'), text, fc.constantFrom('a*', '?', '[ab]', '.*', 'true', '1.0'));
const dataWord = fc
  .tuple(
    fc.constantFrom(...'GPIJ'),
    fc.constantFrom(':', ':', ':', '|', '*'),
    fc.array(part, { minLength: 2, maxLength: 4 }),
  )
  .map(([letter, delimiter, parts]) => `${letter}${delimiter}@${parts.join(delimiter)}`);
const otherWord = fc.constantFrom(
  'S@10.0.1.0/24',
  'S@10.0.0.0/12',
  'S@::/64',
  'K@a*',
  'K@b',
  'a*',
  'E@.1',
  'L@a1,b2',
  'N@group',
);
const word = fc.oneof(dataWord, dataWord, dataWord, otherWord).map((each) => [each]);
const expression = fc.oneof(
  word,
  word.map((words) => ['not', ...words]),
  fc.tuple(word, fc.constantFrom('and', 'or', 'not'), word).map((all) => all.flat()),
);
const step = fc.record({
  kind: fc.constantFrom('grains', 'grains', 'pillar', 'pillar', 'delete', 'restart'),
  minion: fc.constantFrom(...IDS),
  document,
});

/** Targets that are spelt from what the documents hold, as random ones seldom fit. */
function wordsFrom(value: Value, parts: string[] = []): string[][] {
  const own = parts.length > 1 ? [parts, [...parts.slice(0, -1), '*'], ['*', ...parts.slice(1)]] : [];
  if (Array.isArray(value))
    return [
      ...own,
      ...value.flatMap((item, at) => [...wordsFrom(item, parts), ...wordsFrom(item, [...parts, `${at}`])]),
    ];
  if (value instanceof Map)
    return [...own, ...[...value].flatMap(([key, item]) => wordsFrom(item, [...parts, str(key)]))];
  return [...own, [...parts, str(value).slice(0, 30)]];
}

const settings = { nodegroups: mapping({ group: 'G@a:b or I@b:a*' }) };

async function start(store: Map<string, object>, ids = IDS) {
  const records = {
    async *dataPages() {
      yield [...store.values()];
    },
    data: async (minions: string[]) => minions.flatMap((minion) => store.get(minion) ?? []),
  };
  const data = await MinionData.load({ records, settings } as never);
  const keys = { acceptedMinions: () => ids, acceptedKeyOf: () => 'key' };
  return { data, matcher: new Matcher(keys, data, settings, createLogger({ level: 'quiet', format: 'text' })) };
}

function plainly(store: Map<string, { grains: Buffer; pillar: Buffer }>, words: string[], exactPillar: boolean) {
  const target = parseTarget(words, 'compound', { ...settings, exactPillar });
  const verdictOn = (id: string) => {
    const row = store.get(id);
    const [grains, pillar] = [row && (unpack(row.grains) as Mapping), row && (unpack(row.pillar) as Mapping)];
    return target.matches({ id, grains, pillar: pillar?.has('_errors') ? undefined : pillar });
  };
  const those = (verdict: boolean | undefined) => IDS.filter((id) => verdictOn(id) === verdict);
  return { minions: those(true), leftOut: those(undefined) };
}

test('the index answers as plain matching does, through changes, deletions and restarts', async () => {
  const seen = { matches: 0 };
  const targets = fc.array(fc.tuple(expression, fc.boolean()), { minLength: 10, maxLength: 20 });
  await fc.assert(
    fc.asyncProperty(targets, fc.array(step, { minLength: 8, maxLength: 12 }), async (random, steps) => {
      const spelt = steps.flatMap(({ kind, document }) =>
        wordsFrom(unpack(document)).map((parts) => `${kind === 'pillar' ? 'I' : 'G'}@${parts.join(':')}`),
      );
      const some = [...new Set(spelt)].filter((_, at, all) => at % Math.ceil(all.length / 60) === 0);
      const asked = [...random, ...some.map((word, at): [string[], boolean] => [[word], at % 4 === 0])];
      const store = new Map();
      let { data, matcher } = await start(store);
      for (const { kind, minion, document } of steps) {
        const empty = { minion, grains: pack({}), pillar: pack({}), saltenv: null, pillarenv: null };
        if (kind === 'restart') ({ data, matcher } = await start(store));
        else if (kind === 'delete') store.delete(minion);
        else store.set(minion, { ...empty, ...store.get(minion), [kind]: document });
        // As for a change that another master has made.
        await data.refresh([minion]);
        for (const [target, exactPillar] of asked) {
          const targeting = { target, targetType: 'compound', exactPillar };
          const found = await matcher.search(targeting).catch((error) => error);
          if (found instanceof UserError) {
            expect(() => plainly(store, target, exactPillar)).toThrow(found.message);
            continue;
          }
          expect({ minions: found.minions, leftOut: found.leftOut }).toEqual(plainly(store, target, exactPillar));
          if (target.length === 1 && /^[GPIJ]/.test(str(target[0]))) seen.matches += found.minions.length;
        }
      }
    }),
    { seed: 19, numRuns: 20 },
  );
  expect(seen.matches).toBeGreaterThan(1000);
});

test('a search among more values than are shared lets the sockets be served, and sees what changes', async () => {
  const ids = Array.from({ length: 6000 }, (_, number) => `m${number}`);
  const rowOf = (minion: string, host: string) => ({ minion, grains: pack({ host }), pillar: pack({}) });
  const store = new Map(ids.map((id) => [id, rowOf(id, id)]));
  const { data, matcher } = await start(store, ids);
  const targeting = { target: 'host:m599?', targetType: 'grain' };
  let isServed = false;
  setImmediate(() => (isServed = true));
  expect([(await matcher.search(targeting)).minions, isServed]).toEqual([ids.slice(-10), true]);

  const [isCurrent, isCurrentForPillar] = [
    matcher.watch(targeting),
    matcher.watch({ target: 'a:b', targetType: 'pillar' }),
  ];
  await data.refresh(['m5000']);
  expect(isCurrent()).toBe(true);
  store.set('m5000', rowOf('m5000', 'm5990'));
  await data.refresh(['m5000']);
  expect([isCurrent(), isCurrentForPillar()]).toEqual([false, true]);
  expect(matcher.resolve(targeting).minions).toEqual(['m5000', ...ids.slice(-10)]);
});

test("a pillar's small values are matched without inflating it, and its large ones by doing so", async () => {
  const motd = `Welcome${'!'.repeat(3000)}`;
  const pillar = pack({ motd, role: 'db', nginx: { motd, port: 80 } });
  const kept = Buffer.from(deflated(pillar));
  async function found(bytes: Buffer, target: string) {
    const { matcher } = await start(new Map([['a1', { minion: 'a1', grains: pack({}), pillar: bytes }]]), ['a1']);
    return (await matcher.search({ target, targetType: 'compound' })).minions;
  }
  expect(await found(kept.subarray(0, -10), 'I@role:db and I@nginx:port:80 and not I@absent:*x')).toEqual(['a1']);
  expect(await found(kept, 'I@motd:welcome* and I@nginx:motd:welcome* and I@nginx:motd')).toEqual(['a1']);
  expect(inflated(kept).equals(pillar)).toBe(true);
});

test('searches that wait for their turn all end, whichever of them fail', async () => {
  const { matcher } = await start(new Map());
  const search = (target: string) => matcher.search({ target, targetType: 'compound', timeLimit: new TimeLimit() });
  const targets = Array.from({ length: 20 }, (_, at) => (at % 3 === 0 ? 'b*' : '('));
  const outcomes = await Promise.allSettled(targets.map(search));
  expect(outcomes.map(({ status }) => status === 'fulfilled')).toEqual(targets.map((target) => target === 'b*'));
  expect((await search('b*')).minions).toEqual(['b1', 'b2']);
});

test('narrowing steps over every kind and size of value', () => {
  const sized = [0, 15, 31, 255, 256, 70_000].flatMap((length) => [
    'x'.repeat(length),
    new Uint8Array(length),
    Array(length).fill(1),
    new Map(Array.from({ length }, (_, at) => [at, null])),
  ]);
  const numbers = [7, 8, 16, 32, 53, 70].flatMap((bits) => [2 ** bits, -(2 ** bits), 10n ** BigInt(4 * bits)]);
  const others = toValue([...sized, ...numbers, 0.1, float(2), -1, true, false, null] as never);
  const packed = pack({ before: others, wanted: { other: others, key: 'found' }, after: others });
  const narrowed = new Narrower({ path: ['wanted', 'key'], delimiter: ':' }).narrow(packed, 0, keyListOf(packed));
  expect(unpack(Buffer.from(narrowed, 'latin1'))).toEqual(toValue({ wanted: { key: 'found' } }));
  expect(new Narrower({ path: [], delimiter: ':' }).narrow(packed) === packed.toString('latin1')).toBe(true);
  expect(pickerOf(['after', 'absent'])(packed).equals(pack({ after: others }))).toBe(true);
});
