import { type LooseRecord, mapping } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Chunk } from '../chunks/chunk.ts';
import { buildGraph } from '../graph/build.ts';
import type { StateGraph } from '../graph/graph.ts';
import { readDocument } from '../high/document.ts';
import { emptyHighData } from '../high/high-data.ts';
import type { StateResult } from './result.ts';
import { Scheduler } from './scheduler.ts';

function graphOf(states: Record<string, LooseRecord>): StateGraph {
  const bodies = Object.entries(states).map(([id, args], order) => [id, { 'test.nop': [{ order, ...args }] }]);
  const high = emptyHighData();
  readDocument({ value: mapping(Object.fromEntries(bodies)), sls: 's', placeOf: () => undefined }, high, []);
  return buildGraph(high);
}

/** The results by ID, in the order of the run. A state changes something if it has `changes`, and fails with `fails`. */
async function schedule(states: Record<string, LooseRecord>): Promise<Map<string, StateResult>> {
  const graph = graphOf(states);
  const results = new Map<string, StateResult>();
  const act = ({ args }: Chunk, pending: true | null): StateResult => ({
    result: args.get('fails') ? false : args.get('changes') ? pending : true,
    comment: 'ran',
    changes: mapping(args.get('changes') ? { did: true } : {}),
  });
  const scheduler = new Scheduler(graph, {
    halted: false,
    preview: async (chunk) => ({ ...act(chunk, null), comment: 'tried' }),
    async start(chunk, verdict) {
      expect(results.has(chunk.id)).toBe(false);
      const result = 'instead' in verdict ? verdict.instead : act(chunk, true);
      results.set(chunk.id, result);
      return { result };
    },
  });
  await scheduler.run(graph.states.map(({ chunk }) => chunk));
  return results;
}

const ran = (results: Map<string, StateResult>): string[] =>
  [...results].filter(([, { comment }]) => comment === 'ran').map(([id]) => id);

const SIZE = 9;
const IDS = Array.from({ length: SIZE }, (_, index) => `s${index}`);
const KINDS = ['require', 'require_any', 'watch', 'onchanges', 'onfail', 'onfail_all', 'prereq'];
const FORMS = [...KINDS, 'require_in', 'watch_in', 'onchanges_in', 'onfail_in', 'prereq_in'];

const tie = fc.record({ first: fc.nat(SIZE - 1), second: fc.nat(SIZE - 1), form: fc.constantFrom(...FORMS) });
const tree = fc.record({
  ties: fc.array(tie, { maxLength: 16 }),
  written: fc.shuffledSubarray(IDS, { minLength: SIZE }),
  changing: fc.subarray(IDS),
  failing: fc.subarray(IDS, { maxLength: 2 }),
});
type Tree = typeof tree extends fc.Arbitrary<infer Value> ? Value : never;

/** Each tie says that `first` comes before `second`, on whichever of the two its form is written. */
function statesOf({ ties, written, changing, failing }: Tree): Record<string, LooseRecord> {
  const requisites = new Map(IDS.map((id) => [id, {} as Record<string, string[]>]));
  for (const { first, second, form } of ties) {
    const isOnFirst = form.endsWith('_in') !== form.startsWith('prereq');
    const [holder, named] = isOnFirst ? [first, second] : [second, first];
    const own = requisites.get(`s${holder}`) as Record<string, string[]>;
    own[form] = [...(own[form] ?? []), `s${named}`];
  }
  const argsOf = (id: string) => ({
    ...requisites.get(id),
    changes: changing.includes(id),
    fails: failing.includes(id),
  });
  return Object.fromEntries(written.map((id) => [id, argsOf(id)]));
}

test('without a cycle, every state runs once and after all that it is tied to', async () => {
  const keepsOrder = fc.asyncProperty(tree, async (given) => {
    const ties = given.ties.filter(({ first, second }) => first < second);
    const results = await schedule(statesOf({ ...given, ties }));
    const order = [...results.keys()];
    expect([...order].sort()).toEqual(IDS);
    expect([...results.values()].map(({ comment }) => comment)).not.toContain('Recursive requisite found');
    for (const { first, second } of ties) expect(order.indexOf(`s${first}`)).toBeLessThan(order.indexOf(`s${second}`));
  });
  await fc.assert(keepsOrder, { seed: 3, numRuns: 500 });
});

test('with cycles too, every state gets one result, and none runs before or despite what it requires', async () => {
  const ends = fc.asyncProperty(tree, async (given) => {
    const results = await schedule(statesOf(given));
    const order = [...results.keys()];
    expect([...order].sort()).toEqual(IDS);
    for (const { first, second, form } of given.ties) {
      if (!/^(require|watch)(_in)?$/.test(form) || !ran(results).includes(`s${second}`)) continue;
      expect(order.indexOf(`s${first}`)).toBeLessThan(order.indexOf(`s${second}`));
      expect(results.get(`s${first}`)?.result).toBe(true);
    }
  });
  await fc.assert(ends, { seed: 3, numRuns: 500 });
});

test('states without requisites run as they are written', async () => {
  const asWritten = fc.asyncProperty(tree, async (given) => {
    expect([...(await schedule(statesOf({ ...given, ties: [] }))).keys()]).toEqual(given.written);
  });
  await fc.assert(asWritten, { seed: 3, numRuns: 20 });
});

test.each(['require', 'prereq'])('a chain of 20,000 links by %s does not overflow the stack', async (kind) => {
  const length = 20_000;
  const link = (index: number) => [`s${index}`, index + 1 < length ? { [kind]: [`s${index + 1}`] } : { changes: true }];
  const results = await schedule(Object.fromEntries(Array.from({ length }, (_, index) => link(index))));
  expect(results.size).toBe(length);
  expect(results.keys().next().value).toBe(kind === 'require' ? `s${length - 1}` : 's0');
});

test.each<[string, Record<string, LooseRecord>, string[]]>([
  [
    'a prereq may name two states of which one requires the other',
    { drain: { prereq: ['conf', 'service'] }, conf: { changes: true }, service: { require: ['conf'] } },
    ['drain', 'conf', 'service'],
  ],
  [
    'the target of a prereq may also require it',
    { conf: { changes: true, require: ['drain'] }, drain: { prereq: ['conf'] } },
    ['drain', 'conf'],
  ],
  [
    'a chain of prereqs stays idle when its last state would change nothing',
    { a: { changes: true, prereq: ['b'] }, b: { changes: true, prereq: ['c'] }, c: {} },
    ['c'],
  ],
  [
    'the states that prepare for one run in the order in which that was declared',
    { c: { changes: true, prereq_in: ['b'] }, a: { prereq: ['c'] }, b: {} },
    ['b', 'a', 'c'],
  ],
  ['a glob matches a name', { a: { require: [{ test: '/etc/*' }] }, b: { name: '/etc/b' } }, ['b', 'a']],
  ['an ID with brackets is found as written', { a: { require: ['b[1]'] }, 'b[1]': {} }, ['b[1]', 'a']],
  ['an _in requisite takes a glob', { a1: {}, a2: {}, b: { require_in: [{ test: 'a*' }] } }, ['b', 'a1', 'a2']],
  [
    'states that write an _in requisite alike keep their order among those that write another',
    {
      a1: {},
      a2: {},
      b: { require_in: ['a*'] },
      c: { require_in: ['a*'] },
      d: { require_in: ['a1'] },
      e: { require_in: ['a*'] },
    },
    ['b', 'c', 'd', 'e', 'a1', 'a2'],
  ],
  [
    'onchanges_any needs a change beside a failure',
    { a: { fails: true }, b: {}, c: { onchanges_any: ['a', 'b'] } },
    ['a', 'b'],
  ],
  [
    'each kind of onfail must be met',
    { a: { fails: true }, b: {}, c: { onfail: ['a'], onfail_any: ['b'] } },
    ['a', 'b'],
  ],
  ['an empty requisite asks nothing', { a: { onchanges: [] } }, ['a']],
])('%s', async (_rule, states, expected) => {
  expect(ran(await schedule(states))).toEqual(expected);
});

test('a cycle is named', async () => {
  const results = await schedule({ a: { require: ['b'] }, b: { watch: ['c'] }, c: { require: ['a'] } });
  expect(results.get('c')?.warnings).toEqual(['Each of these states waits for the next: a -> b -> c -> a']);
});

test('states that write an _in requisite alike add one list to all that it names', () => {
  const before = { require_in: ['a*'] };
  const graph = graphOf({ a1: {}, a2: {}, b: before, c: before, d: before });
  const [first, second] = graph.states.map(({ chunk }) => graph.requisitesOf(chunk));
  expect(first?.map(({ targets }) => targets.map(({ id }) => id))).toEqual([['b', 'c', 'd']]);
  expect(second?.[0]?.targets).toBe(first?.[0]?.targets);
});
