import { expect, test } from 'vitest';
import { isValidMinionId } from './minion-id.ts';

test.each(['*', 'web?', 'web[12]', 'a,b', 'a or b', '(a', 'G@os:Debian', 'I|@a|b', 'E@.', 'L@a', 'not', '..', 'a/b'])(
  '%s is no id',
  (id) => expect(isValidMinionId(id)).toBe(false),
);

test.each(['web-1.example.com', 'kim@laptop', 'fe80::1', 'größe_1', 'notes', 'a+b'])('%s is an id', (id) =>
  expect(isValidMinionId(id)).toBe(true),
);
