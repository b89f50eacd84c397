import { expect, test } from 'vitest';
import { SharedAnswers } from './shared-answers.ts';

function counter() {
  const answers = new SharedAnswers<{ bytes: number; version: number }>();
  const state = { version: 1, finds: 0, bytes: 1, fails: false };
  const watch = () => {
    const { version } = state;
    return () => state.version === version;
  };
  const find = async () => {
    const found = { ...state };
    state.finds++;
    await new Promise(setImmediate);
    if (found.fails) throw new Error('failed');
    return found;
  };
  return { state, ask: async () => (await answers.obtain('question', watch, find)).version };
}

test('those who ask after a change share one new answer, and never the one that is under way', async () => {
  const { state, ask } = counter();
  const early = [ask(), ask()];
  state.version++;
  const late = [ask(), ask()];
  expect([await Promise.all([...early, ...late]), await ask(), state.finds]).toEqual([[1, 1, 2, 2], 2, 2]);
});

test('neither a failure nor a huge answer is kept', async () => {
  const { state, ask } = counter();
  state.fails = true;
  await expect(ask()).rejects.toThrow('failed');
  Object.assign(state, { fails: false, bytes: 2 ** 30 });
  await Promise.all([ask(), ask()]);
  await ask();
  expect(state.finds).toBe(3);
});
