import fc from 'fast-check';
import { expect, test } from 'vitest';
import { arrange, type Member } from './hierarchy.ts';
import { MergeOrder } from './merge-order.ts';
import { NO_SECTIONS } from './sections.ts';
import { Visited } from './visited.ts';

const memberOf = (name: string, includes: readonly string[], pillars = new Map()): Member => ({
  name,
  path: name,
  sections: { ...NO_SECTIONS, pillars },
  includes: includes.map((included) => ({ name: included, from: name })),
});

test('at every step of any visit, the order is the one that a whole walk gives', () => {
  const names = [...'abcdefgh'];
  const lists = fc.array(fc.shuffledSubarray(names, { maxLength: 3 }), { minLength: 9, maxLength: 9 });
  const agrees = fc.property(lists, fc.infiniteStream(fc.nat()), (includes, choices) => {
    const node = memberOf('node', includes[8]);
    const classes = new Map<string, Member>();
    const order = new MergeOrder(node, classes);
    for (const pending = [...includes[8]]; pending.length > 0; ) {
      const [name] = pending.splice(choices.next().value % pending.length, 1);
      if (classes.has(name)) continue;
      const member = memberOf(name, includes[names.indexOf(name)]);
      classes.set(name, member);
      order.add(member);
      pending.push(...includes[names.indexOf(name)]);
      const sorted = [node, ...classes.values()].sort((left, right) => order.compare(left, right));
      expect(sorted).toEqual(arrange(node, classes).members);
    }
  });
  fc.assert(agrees, { seed: 3, numRuns: 500 });
});

test('classes that all read a mapping that all add to go through what each says once', () => {
  let walks = 0;
  class Counted extends Map {
    [Symbol.iterator]() {
      walks++;
      return super[Symbol.iterator]();
    }
  }
  const names = Array.from({ length: 200 }, (_, index) => `c${index}`);
  const visited = new Visited(memberOf('node', names));
  for (const name of names) {
    visited.add(name, memberOf(name, [], new Map([['services', new Counted([[name, 1]])]])));
    expect(visited.merged('services').get('services').get('c0')).toBe(1);
  }
  expect(walks).toBe(200);
});
