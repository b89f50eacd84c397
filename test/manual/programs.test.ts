import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launch } from '../support/fleet.ts';
import { scratchFolder } from '../support/scratch.ts';
import { blocksOf, PAGES, REPOSITORY } from './pages.ts';

const blocksIn = (wanted) => PAGES.flatMap(blocksOf).filter(({ language }) => language === wanted);

test("the examples in TypeScript fit the package's types", async () => {
  const examples = blocksIn('ts').map(({ place, text }) => [`${place.replace(/\W/g, '-')}.mts`, text]);
  const compilerOptions = { module: 'nodenext', strict: true, noEmit: true, skipLibCheck: true, types: ['node'] };
  const root = scratchFolder({ ...Object.fromEntries(examples), 'tsconfig.json': JSON.stringify({ compilerOptions }) });
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(REPOSITORY, join(root, 'node_modules/saltern'));
  symlinkSync(join(REPOSITORY, 'node_modules/@types'), join(root, 'node_modules/@types'));
  const { status, stdout } = await launch(join(REPOSITORY, 'node_modules/.bin/tsc'), [], { cwd: root }).ended;
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});

test.each(blocksIn('json'))('$place is JSON', ({ text }) => expect(() => JSON.parse(text)).not.toThrow());
