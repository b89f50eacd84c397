import { createHash } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { giveWay } from '../turns.ts';

/** A stored list has this many parts, and a package's name says in which it is. This and `partFor` are a format. */
export const PARTS = 16;

/** By its start alone, which is the same with and without an architecture. */
export function partFor(name: string): number {
  let hash = 0;
  for (const character of name.toLowerCase().split(/[:.]/, 1)[0] ?? '')
    hash = (hash * 31 + character.charCodeAt(0)) % 8191;
  return hash % PARTS;
}

export const digestOf = (list: string): string => createHash('sha256').update(list).digest('base64');

export async function partsOf(list: string): Promise<Uint8Array[]> {
  const parts = Array.from({ length: PARTS }, (): string[] => []);
  for (const [place, line] of list.split('\n').entries()) {
    if (place % 1000 === 0) await giveWay();
    if (/^\S{1,255} \S{1,255}$/.test(line)) parts[partFor(line.slice(0, line.indexOf(' ')))]?.push(line);
  }
  const packed: Uint8Array[] = [];
  for (const lines of parts) {
    await giveWay();
    packed.push(deflateRawSync(lines.join('\n')));
  }
  return packed;
}

/** The lines of a part that are about a package, for any architecture and in any letter case. */
export function finderOf(name: string): (part: Uint8Array) => string[] {
  const architecture = String.raw`:\S+|\.(?:x86_64\w*|i[3-6]86|aarch64|armv\w+|ppc\w*|s390x?|riscv64)`;
  const lines = new RegExp(`^${name.replace(/\W/g, '\\$&')}(?:${architecture})? .+$`, 'gim');
  return (part) => inflateRawSync(part).toString().match(lines) ?? [];
}
