import { HttpError } from './http-error.ts';

/** How many times the largest body a value may be, once it is written out. */
const GROWTH = 4;

/** With YAML's aliases a few lines stand for gigabytes, and `/run` reads them before it knows whose they are. */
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
    if (left < 0) throw new HttpError(413, 'The request is too large once its YAML aliases are written out');
  }
}
