import { UserError } from '@saltern/values';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { changing, defineFact, expectStates } from './facts.ts';

/** The contexts of one job: a function's, and that of a state which inspects. */
function job(names = []) {
  const made = new Map();
  const shared = (create) => (made.has(create) ? made : made.set(create, create())).get(create);
  const ofFunction = { host: {}, shared };
  expectStates(
    ofFunction,
    names.map((name) => ({ name })),
  );
  return { ofFunction, ofState: { ...ofFunction, state: {} } };
}

/** A fact whose value is the number of its read. */
function counter(more = {}) {
  let reads = 0;
  return defineFact({ read: () => ++reads, ...more });
}

describe('a fact', () => {
  test('is read once for each key, until something may have changed it', async () => {
    const [{ ofState }, fact] = [job(), counter()];
    expect([fact(ofState, 'a'), fact(ofState, 'b'), fact(ofState, 'a')]).toEqual([1, 2, 1]);
    expect(await changing(ofState, () => [fact(ofState, 'a'), fact(ofState, 'a')])).toEqual([3, 4]);
    expect([fact(ofState, 'a'), fact(ofState, 'a')]).toEqual([5, 5]);
  });

  test('is not shared with a function, another user or another job', () => {
    const [{ ofState, ofFunction }, fact] = [job(), counter()];
    const contexts = [ofState, ofFunction, ofFunction, { ...ofState, host: {} }, job().ofState];
    expect(contexts.map((context) => fact(context))).toEqual([1, 2, 3, 4, 5]);
  });

  test('with a stamp outlasts steps, and goes when the stamp changes', async () => {
    let stamp = '';
    const [{ ofState, ofFunction }, fact] = [job(), counter({ stamp: () => stamp })];
    expect([fact(ofState), await changing(ofState, () => fact(ofState)), fact(ofFunction)]).toEqual([1, 1, 1]);
    stamp = 'new';
    expect(fact(ofState)).toBe(2);
  });

  test('tells object keys apart by `identify`', () => {
    const [{ ofState }, fact] = [job(), counter({ identify: JSON.stringify })];
    expect([['a'], ['b'], ['a']].map((key) => fact(ofState, key))).toEqual([1, 2, 1]);
  });

  test('that could not be read is tried again', async () => {
    const read = vi.fn().mockRejectedValueOnce(new Error('busy')).mockResolvedValue('up');
    const [{ ofState }, fact] = [job(), defineFact({ read })];
    await expect(fact(ofState)).rejects.toThrow('busy');
    expect(await fact(ofState)).toBe('up');
  });
});

describe('a fact that is read in bulk', () => {
  /** `reads` has the keys of each command. The bulk command fails for `bad`, and says nothing of `shy`. */
  function machineWith(names) {
    vi.useFakeTimers({ toFake: ['performance'] });
    onTestFinished(() => vi.useRealTimers());
    const machine = { ...job(names), version: 0, reads: [] };
    const fact = defineFact({
      keyOf: ({ name }) => name,
      async read(_context, key) {
        machine.reads.push([key]);
        return `${key} ${machine.version}`;
      },
      async readMany(_context, keys) {
        machine.reads.push(keys);
        if (keys.includes('bad')) throw new UserError('No such name');
        return new Map(keys.filter((key) => key !== 'shy').map((key) => [key, `${key} ${machine.version}`]));
      },
    });
    const ask = (key, context = machine.ofState) => fact(context, key);
    return Object.assign(machine, { ask, change: () => changing(machine.ofState, () => machine.version++) });
  }

  test.each([
    ['takes one command for a run', ['a', 'b', 'c'], ['b', 'a', 'c', 'a'], ['b a c']],
    ['reads alone what no state was expected to ask', ['a', 'b'], ['x', 'a', 'b'], ['x', 'a b']],
    ['reads alone what the answer leaves out', ['a', 'shy'], ['a', 'shy', 'shy'], ['a shy', 'shy']],
    ['reads each alone after a failure', ['a', 'bad', 'c'], ['a', 'c'], ['a bad c', 'a', 'c']],
  ])('%s', async (_rule, names, asked, reads) => {
    const machine = machineWith(names);
    for (const key of asked) expect(await machine.ask(key)).toBe(`${key} 0`);
    expect(machine.reads.map((keys) => keys.join(' '))).toEqual(reads);
  });

  test('is always fresh within a step, for a function and for another user', async () => {
    const machine = machineWith(['a', 'b']);
    await machine.ask('a');
    machine.version++;
    expect(await machine.ask('b', machine.ofFunction)).toBe('b 1');
    expect(await machine.ask('b', { ...machine.ofState, host: {} })).toBe('b 1');
    await changing(machine.ofState, async () => {
      await machine.ask('a');
      machine.version++;
      expect(await machine.ask('a')).toBe('a 2');
    });
  });

  test('is read again after a state has waited', async () => {
    const machine = machineWith(['a', 'b']);
    await machine.ask('a');
    machine.version++;
    vi.advanceTimersByTime(1001);
    expect(await machine.ask('b')).toBe('b 1');
  });

  const NAMES = Array.from({ length: 200 }, (_, index) => `s${index}`);

  test('takes a few commands for the rest of a run after one change', async () => {
    const machine = machineWith(NAMES);
    await machine.ask('s0');
    await machine.change();
    for (const name of NAMES) await machine.ask(name);
    expect(machine.reads.map((keys) => keys.length)).toEqual([200, 1, 3, 7, 15, 31, 63, 80]);
  });

  test('is never stale and stays linear, in any order and wherever the changes fall', () => {
    const order = fc.oneof(fc.constant(NAMES), fc.shuffledSubarray(NAMES, { minLength: NAMES.length }));
    const property = fc.asyncProperty(order, fc.integer({ min: 1, max: 40 }), async (asked, changeEvery) => {
      const machine = machineWith(NAMES);
      for (const [index, name] of asked.entries()) {
        expect(await machine.ask(name)).toBe(`${name} ${machine.version}`);
        if (index % changeEvery === 0) await machine.change();
      }
      expect(machine.reads.flat().length).toBeLessThanOrEqual(4 * NAMES.length);
    });
    return fc.assert(property, { seed: 1, numRuns: 40 });
  });
});
