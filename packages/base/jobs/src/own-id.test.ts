import { expect, test } from 'vitest';
import { withoutId } from './own-id.ts';

test.each([
  ['web1 and /etc/web1.conf', 'web1', '<id> and /etc/<id>.conf'],
  ['web10, éweb1, 𝐀web1', 'web1', 'web10, éweb1, 𝐀web1'],
  ['a.b axb', 'a.b', '<id> axb'],
])('%s without %s', (text, minion, general) => expect(withoutId(text, minion)).toBe(general));
