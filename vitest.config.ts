import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import { moduleIndex } from './scripts/build/module-index.mjs';

/** The tests under test/ take long, so they go first, and the many quick ones keep every worker busy to the end. */
class SlowFirst extends BaseSequencer {
  override async sort(files: Parameters<BaseSequencer['sort']>[0]) {
    const isQuick = ({ moduleId }: (typeof files)[number]) => moduleId.startsWith(`${import.meta.dirname}/packages/`);
    return (await super.sort(files)).sort((a, b) => Number(isQuick(a)) - Number(isQuick(b)));
  }
}

export default defineConfig({
  plugins: [moduleIndex],
  test: {
    include: ['packages/*/*/src/**/*.test.ts', 'test/**/*.test.ts'],
    // Tests of a fleet wait for much of their time, so two cores have room for three.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    sequence: { sequencer: SlowFirst },
    // Where this is set, each of the thousands of processes that the tests start would read all certificates first.
    env: { NODE_EXTRA_CA_CERTS: '' },
    // Only a guard against hangs: many tests start real processes, and none asserts on time.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
