import { describe, expect, test } from 'vitest';
import { button, confirm, field, link, lists, sharedConsole, shows, soon } from './console.ts';

const { scratchConsole } = sharedConsole();

/** Keeps back the page's requests that hold this text, until `release`. */
async function holdBack(page, text) {
  let [release, arrive] = [];
  const released = new Promise((resolve) => (release = resolve));
  const arrived = new Promise((resolve) => (arrive = resolve));
  await page.route(
    ({ pathname }) => pathname === '/',
    async (route) => {
      if (route.request().postData()?.includes(text)) {
        arrive();
        await released;
      }
      // The page may have been closed.
      await route.continue().catch(() => {});
    },
  );
  return { arrived, release };
}

describe("what all the console's pages have in common", { tags: 'chromium' }, () => {
  test('nothing is shown as called off, current or allowed that is not', async () => {
    const users = { kim: ['test.*', { '@runner': ['overview.*', 'tokens.list'] }] };
    const { fleet, open, runAs } = await scratchConsole({ minions: ['web1'], users });
    const page = await open('#/fleet?type=grain', 'kim');
    await link(page, 'Run a function').click();
    await shows(page, '1 minion matches');
    await field(page, 'Function').fill('test.ping');
    await button(page, 'Run…').click();

    const start = await holdBack(page, 'local_async');
    await confirm(page, 'Run');
    await start.arrived;
    for (const key of ['Escape', 'Escape', 'Shift+Tab', 'Enter']) await page.keyboard.press(key);
    expect(await page.getByRole('dialog').count()).toBe(1);
    start.release();
    await shows(page.locator('.pill'), 'Complete');

    await link(page, 'Jobs').click();
    await link(page, 'test.ping').waitFor();
    const filtered = await holdBack(page, '"only":"failed"');
    await link(page, 'With failures').click();
    await filtered.arrived;
    expect(await link(page, 'test.ping').count()).toBe(0);
    filtered.release();
    await shows(page, 'No job matches');

    for (const user of ['admin', 'kim']) await runAs(user, { client: 'runner', fun: 'tokens.create', arg: [user] });
    await link(page, 'Tokens').click();
    await lists(page, [expect.any(String), expect.any(String)]);
    expect(await button(page, /^Revoke/).evaluateAll((all) => all.map((one) => one.ariaLabel))).toEqual(['Revoke kim']);

    // The page of a run that has ended asks no more.
    const [{ jid }] = (await runAs('admin', { client: 'runner_async', fun: 'test.arg' })).body.return;
    await soon(async () => (await fleet.runner('overview.run', jid)).status).toBe('succeeded');
    const ended = await open(`#/runs/${jid}`);
    await ended.clock.install();
    await ended.reload();
    await shows(ended, 'Succeeded');
    await ended.clock.fastForward('02:00:00');
    await shows(ended, '2 h ago');
  });

  test('each fits a phone, in the dark', async () => {
    const files = { 'salt/site.sls': "motd: {file.managed: [name: ROOT/motd, contents: 'hello']}" };
    const { fleet, open } = await scratchConsole({
      files,
      minions: ['web1'],
      users: { all: ['.*', '@runner', '@audit'] },
    });
    const { id } = await fleet.runner('plan.create', 'web1', 'site');
    const { jid } = await fleet.runner('plan.apply', id, 'batch=1');
    const page = await open('', 'all', { viewport: { width: 390, height: 800 }, colorScheme: 'dark' });
    const pages = {
      overview: 'All runs',
      fleet: '1 changed',
      'fleet/web1': 'cpuarch',
      'fleet/web1?show=pillar': 'compiled at',
      'fleet/web1?show=slowest': 'together',
      'fleet/web1?show=history': 'Preview',
      drift: 'By minion',
      'packages?name=bash': 'Not installed',
      'run?target=web1&fun=cmd.run': 'Other arguments',
      plans: 'Applied by',
      'plans/new': 'The SLS files',
      [`plans/${id}`]: '1 minion: would change',
      jobs: '1 succeeded',
      [`rollouts/${jid}`]: 'exit status 0',
      runs: 'No runs yet',
      'keys?show=accepted': 'Fingerprint (SHA-256)',
      tokens: 'No API tokens',
      audit: 'Time (UTC)',
    };
    const faultsOfLayout = () => {
      const isLight = (box) => /^rgb\((2\d\d, ){2}2\d\d\)/.test(getComputedStyle(box).backgroundColor);
      const wide = [...document.querySelectorAll('html, main')].filter((box) => box.scrollWidth > box.clientWidth);
      const light = [...document.querySelectorAll('html, body, .bar, .card, input')].filter(isLight);
      return [...wide.map((box) => `${box.tagName} is too wide`), ...light.map((box) => `${box.tagName} is light`)];
    };
    for (const [address, text] of Object.entries(pages)) {
      await page.goto(page.url().replace(/(#.*)?$/, `#/${address}`));
      await shows(page.locator('main'), text);
      expect.soft([address, await page.evaluate(faultsOfLayout)]).toEqual([address, []]);
    }
  });
});
