import { type FunctionArguments, parseFunctionArguments } from '@saltern/jobs';
import { HttpError } from './http-error.ts';

/** How many times the largest body a value may be, once it is written out. */
const GROWTH = 4;
/** The most that the parser lets aliases add to one document. */
const MOST_MERGED = 16 * 2 ** 20;

/** What is read for a caller who is not known yet. YAML takes about a second for each MiB. */
export const MAX_UNCHECKED_BYTES = 16 * 1024;

const swollen = (): HttpError => new HttpError(413, 'The request is too large once its YAML aliases are written out');

/** With YAML's aliases a few lines stand for gigabytes. */
export function assertNotSwollen(value: unknown, maxBodyBytes: number): void {
  let left = maxBodyBytes * GROWTH;
  const waiting = [value];
  while (waiting.length > 0) {
    const next = waiting.pop();
    if (typeof next === 'string' || next instanceof Uint8Array) left -= next.length;
    else if (typeof next === 'object' && next !== null) {
      const items = next instanceof Map ? [...next.keys(), ...next.values()] : Object.values(next);
      left -= items.length;
      for (const item of items) waiting.push(item);
    }
    if (left < 0) throw swollen();
  }
}

/** The most that the merge keys of a YAML document could copy while it is read. */
const mergeCostOf = (yaml: string): number =>
  yaml.includes('<<') && /&[\w-]/.test(yaml) ? (yaml.match(/\*[\w-]/g)?.length ?? 0) * yaml.length : 0;

/** Whether reading this text as YAML is so cheap that anybody may ask for it. */
export const isLight = (text: string): boolean =>
  text.length <= MAX_UNCHECKED_BYTES && mergeCostOf(text) <= MAX_UNCHECKED_BYTES * GROWTH;

export type WordReader = (fun: string, word: string) => FunctionArguments;

/**
 * Reads the arguments of one request. Each is a YAML document of its own, whose merge keys copy while it is read, so it
 * is charged beforehand for the most that they could: all together cost no more than one document may.
 */
export function wordReader(): WordReader {
  let left = MOST_MERGED;
  return (fun, word) => {
    left -= Math.min(mergeCostOf(word), MOST_MERGED);
    if (left < 0) throw swollen();
    return parseFunctionArguments(fun, [word]);
  };
}
