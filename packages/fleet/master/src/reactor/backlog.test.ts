import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Backlog } from './backlog.ts';

function drained<Item>(backlog: Backlog<Item>): Item[] {
  return Array.from({ length: backlog.size }, () => backlog.next() as Item);
}

// A word's letter is its sender, and its length its bytes.
test.each<[string, string, string, string]>([
  ['one sender may use it all', 'a1 a2 a3 a4', 'a1 a2 a3', 'a4'],
  ['a flood makes room for others', 'a1 a2 a3 b1 a4 c1', 'a1 b1 c1', 'a3 a4 a2'],
  ['among equals the newest goes', 'a1 b1 c1 d1', 'a1 b1 c1', 'd1'],
  ['bytes are weighed apart from numbers', 'a1 b1______ a2', 'a1 a2', 'b1______'],
  ['what can never fit costs nobody else', 'a1 b1__________', 'a1', 'b1__________'],
])('%s', (_rule, added, kept, dropped) => {
  const backlog = new Backlog<string>({ count: 3, bytes: 10 });
  const lost = added.split(' ').flatMap((word) => backlog.add(word, word.charAt(0), word.length));
  expect([drained(backlog).join(' '), lost.join(' ')]).toEqual([kept, dropped]);
});

test('each item is dropped or given once, in order, and what waits stays within the limits', () => {
  const step = fc.option(fc.record({ sender: fc.constantFrom('a', 'b', 'c'), bytes: fc.nat(30) }));
  const holds = fc.property(fc.array(step, { size: 'medium' }), (steps) => {
    const backlog = new Backlog<number>({ count: 5, bytes: 50 });
    let waiting: number[] = [];
    for (const [index, added] of steps.entries()) {
      if (added) {
        const dropped = backlog.add(index, added.sender, added.bytes);
        waiting = [...waiting, index].filter((each) => !dropped.includes(each));
      } else expect(backlog.next()).toBe(waiting.shift());
      expect(waiting.length).toBeLessThanOrEqual(5);
      expect(waiting.reduce((sum, each) => sum + (steps[each]?.bytes ?? 0), 0)).toBeLessThanOrEqual(50);
    }
    expect(drained(backlog)).toEqual(waiting);
  });
  fc.assert(holds, { seed: 1 });
});
