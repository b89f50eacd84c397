import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['packages/*/src/**/*.test.ts', 'test/**/*.test.ts'],
    // Only a guard against hangs: many tests start real processes, and none asserts on time.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
