import { createHash, timingSafeEqual } from 'node:crypto';

const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();

/** Takes the same time wherever the two differ, and whatever their lengths. */
export const isSameSecret = (given: string, known: string): boolean =>
  timingSafeEqual(digestOf(given), digestOf(known));
