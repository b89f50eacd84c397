import { afterAll, expect, onTestFinished } from 'vitest';
import { CHROMIUM } from './needs.ts';

async function launch() {
  const { chromium } = await import('playwright-core');
  return chromium.launch({ executablePath: CHROMIUM, args: ['--disable-gpu', '--disable-quic'] });
}

/**
 * One browser for a file's tests. Gives how to open a page with no cookies, which lasts for one test. A script's
 * error, a dialog, a breach of the page's policy or a request that leaves loopback fails that test.
 */
export function sharedBrowser() {
  let launched = null;
  afterAll(async () => (await launched)?.close());
  return async (options = {}) => {
    launched ??= launch();
    const context = await (await launched).newContext({ viewport: { width: 1360, height: 820 }, ...options });
    // Only a guard against hangs.
    context.setDefaultTimeout(60_000);
    const faults = [];
    context.on('weberror', (event) => faults.push(event.error().stack));
    context.on('dialog', (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
    context.on('console', (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
    context.on(
      'request',
      (sent) => /^https?:\/\/(127\.0\.0\.1|localhost):/.test(sent.url()) || faults.push(sent.url()),
    );
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    return context.newPage();
  };
}
