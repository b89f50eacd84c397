import { parseYaml } from '@saltern/codecs';
import { expect, test } from 'vitest';
import { readBeacon } from './declaration.ts';
import { BEACON_DOCS } from './docs.ts';

test.each(Object.entries(BEACON_DOCS))(
  'the example of the beacon %s is read without a warning',
  (kind, { example }) => {
    expect(readBeacon(kind, parseYaml(example), (warning) => expect.fail(warning)).kind).toBe(kind);
  },
);
