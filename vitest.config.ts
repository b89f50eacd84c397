import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import { moduleIndex } from './scripts/build/module-index.mjs';
import { needTags, SkipReporter } from './test/support/needs.ts';

/** The tests under test/ take long, so they go first, and the many quick ones keep every worker busy to the end. */
class SlowFirst extends BaseSequencer {
  override async sort(files: Parameters<BaseSequencer['sort']>[0]) {
    const isQuick = ({ moduleId }: (typeof files)[number]) => moduleId.startsWith(`${import.meta.dirname}/packages/`);
    return (await super.sort(files)).sort((a, b) => Number(isQuick(a)) - Number(isQuick(b)));
  }
}

const TESTS = ['packages', 'test'].flatMap((folder) =>
  readdirSync(join(import.meta.dirname, folder), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.test.ts') && !path.includes('node_modules'))
    .map((path) => `${folder}/${path}`),
);

/** To load the product takes longer than most tests do. So files share a process, unless they change what is its own. */
const needsOwnProcess = (path: string): boolean =>
  /\bvi\.(?!fn|waitFor|waitUntil)|process\.(env\.\w+ =|umask|chdir)/.test(
    readFileSync(join(import.meta.dirname, path), 'utf8'),
  );

const project = (name: string, isolate: boolean) => ({
  extends: true as const,
  test: { name, isolate, include: TESTS.filter((path) => needsOwnProcess(path) === isolate) },
});

const tags = needTags();

export default defineConfig({
  plugins: [moduleIndex],
  test: {
    tags,
    reporters: ['default', new SkipReporter(tags)],
    projects: [project('shared', false), project('alone', true)],
    // Tests of a fleet wait for much of their time, so two cores have room for three.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    sequence: { sequencer: SlowFirst },
    // Where this is set, each of the thousands of processes that the tests start would read all certificates first.
    env: { NODE_EXTRA_CA_CERTS: '' },
    // Only a guard against hangs: many tests start real processes, and none asserts on time.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000 } },
  },
});
