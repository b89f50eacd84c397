import { describe, expect, test } from 'vitest';
import { claim, finish, puppet, scratchCluster } from '../cluster/scratch-cluster.ts';
import { gatewayFleet, StandIn } from '../gateway/stand-in.ts';
import { accessSettings, startApi } from '../support/api.ts';
import { eventually } from '../support/fleet.ts';
import { sharedPostgres } from '../support/postgres.ts';
import { alerts, button, cell, link, lists, logIn, region, sharedConsole, shows, soon } from './console.ts';
import { tlsProxy } from './proxy.ts';

const { newPage, visit, scratchConsole } = sharedConsole();
const server = sharedPostgres();
const BEHIND_A_PROXY = { root_prefix: '/salt', trusted_proxies: ['127.0.0.1'] };

const hasNoAlert = (page) => soon(() => page.getByRole('alert').allInnerTexts()).toEqual([]);
const isLive = (page) => page.getByText('Live', { exact: true }).waitFor();

/** Lets the page's time fly until it has this alert. */
const hurryTo = (page, text) =>
  eventually(async () => {
    await page.clock.runFor(1000);
    return (await page.getByRole('alert').filter({ hasText: text }).count()) > 0;
  }, `the alert: ${text}`);

async function withClock(page) {
  await page.clock.install();
  await page.reload();
  await isLive(page);
}

/** Two minions whose every step is the test's, and a rollout in which the first has been offered the job. */
async function rolloutOn(master) {
  const minions = [puppet('web1'), puppet('web2')];
  const sessions = await Promise.all(minions.map((minion) => minion.join(master)));
  const jid = await master.submit('-b', '1', '-t', '600', '*', 'test.ping');
  await minions[0].offered(jid);
  return { jid, minions, sessions };
}

describe('the console when its way to the fleet is not plain', { tags: 'chromium' }, () => {
  test('a master or an API that freezes or stops is named, and the page catches up afterwards', async () => {
    const { fleet, daemon, open } = await scratchConsole();
    const { jid, sessions } = await rolloutOn(fleet);
    const page = await open(`#/rollouts/${jid}`);
    await withClock(page);
    await cell(page, 'web1: Running').waitFor();
    await claim(sessions[0], jid);
    await button(page, 'Pause').waitFor();

    daemon.child.kill('SIGSTOP');
    await finish(sessions[0], jid);
    await hurryTo(page, /salt-api does not answer. What you see is from \d/);
    await shows(page, 'No contact');
    await cell(page, 'web1: Running').waitFor();
    daemon.child.kill('SIGCONT');
    await cell(page, 'web1: Succeeded').waitFor();
    await hasNoAlert(page);
    await isLive(page);

    fleet.daemons.master.child.kill('SIGSTOP');
    await hurryTo(page, 'The master does not answer');
    await button(page, 'Pause').click();
    await button(page, 'Pausing…').waitFor();
    await button(page, 'Log out').click();
    await button(page, 'Logging out…').waitFor();
    await hurryTo(page, 'No answer came in time. You may still be logged in.');
    await hurryTo(page, /^No answer came in time.\s*$/);

    // Killed, as it would otherwise carry out what it was asked meanwhile.
    await fleet.daemons.master.stop();
    await alerts(page, 'The master is not running. What you see');
    expect(await page.locator('body').innerText()).not.toContain('Nothing was started');
    await fleet.startMaster();
    await hasNoAlert(page);
    await isLive(page);
    await button(page, 'Pause').click();
    await button(page, 'Resume').waitFor();
    // The second half of a double click, however late it comes.
    await button(page, 'Resume').dispatchEvent('click', { detail: 2 });
    expect(await button(page, 'Resume').count()).toBe(1);
    expect((await fleet.runner('batch.status', jid)).status).toBe('paused');
  });

  test('a page follows a rollout from one master to the other, with the same login', {
    tags: ['postgres', 'openssl'],
  }, async () => {
    const { a, b } = await scratchCluster(await server(), accessSettings());
    const [first, second] = await Promise.all([a, b].map((master) => startApi(master, BEHIND_A_PROXY)));
    const proxy = await tlsProxy(first.port);
    const { jid, minions, sessions } = await rolloutOn(a);
    await claim(sessions[0], jid);
    const page = await visit(`${proxy.url}/salt`, `#/rollouts/${jid}`, 'admin', { ignoreHTTPSErrors: true });
    await cell(page, 'web1: Running').waitFor();

    await Promise.all([a.daemons.master.stop(), first.daemon.stop()]);
    await alerts(page, 'The proxy before salt-api answered with status 502');
    proxy.backend = second.port;
    await hasNoAlert(page);
    await isLive(page);
    const [web1] = [await minions[0].join(b, [jid]), await minions[1].join(b)];
    await finish(web1, jid);
    await cell(page, 'web1: Succeeded').waitFor();
    await cell(page, 'web2: Running').waitFor();
    await button(page, 'Pause').click();
    await b.untilStatus(jid, ({ status }) => status === 'paused');
  });

  test("behind a proxy's TLS and prefix, a stock minion is shown as any other", { tags: 'openssl' }, async () => {
    const fleet = await gatewayFleet({ master: accessSettings() });
    const [{ port }, minion] = await Promise.all([startApi(fleet, BEHIND_A_PROXY), new StandIn(fleet).start()]);
    const proxy = await tlsProxy(port);
    const page = await newPage({ ignoreHTTPSErrors: true });
    await page.goto(`${proxy.url}/salt/console#/fleet?grains=role`);
    await logIn(page, 'admin');
    await isLive(page);
    expect(await page.context().cookies()).toMatchObject([{ path: '/salt', secure: true, httpOnly: true }]);
    await lists(page, ['web1']);
    await page.getByRole('row', { name: 'web1 Connected web' }).waitFor();

    // Such a minion does not say that a run was a preview.
    const run = (result) => ({ 'file_|-motd_|-/etc/motd_|-managed': { result, changes: { diff: 'New file' } } });
    for (const result of [true, null]) {
      minion.functions['state.apply'] = () => ({ return: run(result), retcode: 0 });
      await fleet.salt('web1', 'state.apply');
    }
    await link(page, 'Jobs').click();
    await link(page, 'state.apply').nth(1).waitFor();
    await link(page, 'state.apply').first().click();
    await shows(region(page, 'Return of web1'), '1 state, 1 would change');
    minion.stop();
    await eventually(async () => (await fleet.runner('manage.down')).includes('web1'));
    await link(page, 'Fleet').click();
    await page.getByRole('row', { name: /web1 Not connected .* 1 state, 1 changed/ }).waitFor();
  });
});
