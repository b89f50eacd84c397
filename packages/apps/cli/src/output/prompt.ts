import { createInterface } from 'node:readline';

/** The answer to a yes-or-no question that has been written. No answer at all, as from a closed input, is no. */
export async function readYes(enterMeansYes: boolean): Promise<boolean> {
  const lines = createInterface({ input: process.stdin, terminal: false });
  const { value, done } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  process.stdin.destroy();
  return !done && (value.trim() === '' ? enterMeansYes : /^y(es)?$/i.test(value.trim()));
}
