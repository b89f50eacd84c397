import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { alerts, button, field, link, sharedConsole, shows, soon } from './console.ts';

const { scratchConsole } = sharedConsole();

test('the audit log is searched and exported, and offered only with its right', { tags: 'chromium' }, async () => {
  const { open, runAs } = await scratchConsole({ users: { auditor: ['@audit'], kim: ['test.ping'] } });
  await runAs('kim', { tgt: '*', fun: 'cmd.run', arg: ['echo <b>bold</b>'] });
  const page = await open('#/tokens', 'auditor');
  await link(page, 'Audit').click();
  await shows(page, 'master.start');
  await field(page, 'User').fill('Kim');
  await page.keyboard.press('Enter');
  await soon(() => page.locator('tbody tr').allInnerTexts()).toEqual([expect.stringContaining('echo <b>bold</b>')]);
  await button(page, 'Open').click();
  await shows(page.getByRole('dialog'), '"address": "127.0.0.1"');
  await page.keyboard.press('Escape');

  const [download] = await Promise.all([page.waitForEvent('download'), link(page, 'Export').click()]);
  expect(JSON.parse(readFileSync(await download.path(), 'utf8'))).toMatchObject({ user: 'kim', outcome: 'refused' });
  await field(page, 'Since').fill('yesterday');
  await page.keyboard.press('Enter');
  await alerts(page, 'must be such as');

  const others = await open('#/audit', 'admin');
  await shows(others, 'Your login may not read the audit log');
  expect(await link(others, 'Audit').count()).toBe(0);
});
