import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.ts';
import { REPOSITORY, saltern } from './saltern.ts';

test("the guide's tests pass on its states", () => {
  const page = readFileSync(join(REPOSITORY, 'docs/testing-states.md'), 'utf8');
  const files = [...page.matchAll(/^```yaml\n# \/(\S+)\n(.*?)^```/gms)].map(([, path, text]) => [path, text]);
  const { stdout } = saltern(join(scratchFolder(Object.fromEntries(files)), 'srv/salt'), 'test');
  expect(stdout).toContain('3 passed, 0 failed');
});
