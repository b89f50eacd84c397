import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { moduleIndex } from './scripts/build/module-index.mjs';

export default defineConfig({
  plugins: [moduleIndex],
  test: {
    include: ['packages/*/*/src/**/*.test.ts', 'test/**/*.test.ts'],
    // The default leaves a core free, which on two cores is half the machine.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    // Where this is set, each of the thousands of processes that the tests start would read all certificates first.
    env: { NODE_EXTRA_CA_CERTS: '' },
    // Only a guard against hangs: many tests start real processes, and none asserts on time.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
