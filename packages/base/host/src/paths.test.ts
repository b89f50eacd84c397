import { normalize } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonical, withoutEndSlash } from './paths.ts';

test('a canonical path is the normalized one without its last slash', () => {
  const path = fc.array(fc.constantFrom('/', '/', '.', '..', 'a', '.a', '\n'), { maxLength: 8 });
  fc.assert(
    fc.property(path, (parts) => {
      expect(canonical(parts.join(''))).toBe(withoutEndSlash(normalize(parts.join(''))));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
