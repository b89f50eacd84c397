// Builds the web console: one page, one script and one style sheet, none of them inline.
import { join } from 'node:path';

export async function buildConsole(root, outDir, notices) {
  const { build } = await import('vite');
  await build({
    root: join(root, 'packages/apps/console'),
    configFile: false,
    plugins: [notices],
    logLevel: 'warn',
    // The API may stand under a prefix.
    base: './',
    build: {
      outDir,
      emptyOutDir: true,
      assetsInlineLimit: 0,
      modulePreload: false,
      rolldownOptions: { checks: { bundlerTimings: false } },
      // The first with all that the style sheets use, such as `light-dark()`.
      target: ['chrome123', 'firefox128', 'safari17.5'],
    },
  });
}
