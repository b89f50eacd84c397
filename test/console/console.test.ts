import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { scratchApi } from '../support/api.ts';
import { eventually } from '../support/fleet.ts';
import {
  alerts,
  button,
  cell,
  confirm,
  field,
  firstColumn,
  isFocused,
  link,
  lists,
  logIn,
  region,
  sharedConsole,
  shows,
} from './console.ts';
import { idAt, seedFleet } from './seeded-fleet.ts';

/** Each minion waits for a file of its own, so the test decides when it ends. web2 fails. */
const RELEASE = `
config:
  file.managed: [name: 'ROOT/{{ grains.id }}.conf', contents: 'port = 8080']
restart:
  cmd.run:
    - name: until [ -e ROOT/go-{{ grains.id }} ]; do sleep 0.05; done; [ {{ grains.id }} != web2 ]
`;

const { newPage, visit } = sharedConsole();

describe('the console in Chromium', { tags: 'chromium' }, () => {
  test('an operator logs in, accepts keys, and steers a rollout', async () => {
    const files = { 'salt/release.sls': RELEASE, 'web1.conf': 'port = 80\n', 'web2.conf': 'port = 80\n' };
    const { fleet, url } = await scratchApi({ files, master: { auto_accept: false } });
    const page = await newPage();
    await page.goto(`${url}/console#/fleet`);
    await logIn(page, 'admin', 'wrong');
    await page.getByRole('alert').waitFor();
    await logIn(page, 'admin');
    await shows(page, 'No minions yet');

    await link(page, 'accept its key').click();
    await shows(page, 'No pending keys');
    for (const id of ['web1', 'web2', 'web3'])
      fleet.startMinion(id, { grains: { roles: [id === 'web3' ? 'b' : 'a'] } });
    await lists(page, ['web1', 'web2', 'web3']);
    await link(page, 'Keys 3 pending').waitFor();
    await button(page, 'Accept web1').click();
    await shows(page.getByRole('dialog'), JSON.parse((await fleet.call('web1', '--local', 'key.finger')).stdout).local);
    await confirm(page, 'Accept');
    await button(page, 'Accept these 2 keys').click();
    expect((await fleet.keys()).minions).toEqual(['web1']);
    await confirm(page, 'Accept');
    await shows(page, 'Accepted 2 keys.');
    await fleet.untilUp('web1', 'web2', 'web3');

    await link(page, 'Rollouts').click();
    const jid = await fleet.submit('-b', '1', '*', 'state.apply', 'release');
    await link(page, 'state.apply release').click();
    await cell(page, 'web1: Running').waitFor();
    await button(page, 'Pause').click();
    await button(page, 'Resume').waitFor();
    fleet.write({ 'go-web1': '' });
    await cell(page, 'web1: Succeeded').waitFor();
    expect(await fleet.runner('batch.status', jid)).toMatchObject({
      status: 'paused',
      minions: { waiting: ['web2', 'web3'] },
    });
    await button(page, 'Resume').click();
    await cell(page, 'web2: Running').waitFor();
    await button(page, 'Stop').click();
    await confirm(page, 'Stop');
    await shows(page, 'because admin stopped it');
    fleet.write({ 'go-web2': '' });
    await cell(page, 'web3: Skipped').waitFor();

    await lists(page, ['web2', 'web1', 'web3']);
    await link(page, 'web2').click();
    const returned = region(page, 'Return of web2');
    await shows(returned, '+port = 8080');
    expect(await returned.locator('summary strong').allInnerTexts()).toEqual(['restart', 'config']);

    await button(page, 'Retry the rest').click();
    await confirm(page, 'Run');
    await cell(page, 'web3: Running').waitFor();
    expect(page.url()).not.toContain(jid);

    const wait = [`until [ -e ${fleet.root}/go-{{ grains.id }} ]; do sleep 0.1; done`, 'template=jinja'];
    const check = ['--health-check', 'test.false', '--health-timeout', '0'];
    const checked = await fleet.submit('-b', '2', ...check, 'web[13]', 'cmd.run', ...wait);
    await page.goto(`${url}/console/#/rollouts/${checked}`);
    await cell(page, 'web1: Unhealthy').click();
    await button(page, 'Release slot').click();
    await confirm(page, 'Release');
    await button(page, 'Release slot').waitFor({ state: 'detached' });

    await link(page, 'Fleet').click();
    await field(page, 'Target').fill('G@roles:a and (');
    await page.keyboard.press('Enter');
    await page.getByRole('alert').waitFor();
    await field(page, 'Target').fill('G@roles:a');
    await page.keyboard.press('Enter');
    await lists(page, ['web1', 'web2']);
    await link(page, 'Last run failed 1').click();
    await page.reload();
    await lists(page, ['web2']);
    await shows(page, '2 states, 1 failed');

    await button(page, 'Log out').click();
    await page.getByLabel('Password').waitFor();
    expect(await page.evaluate(async () => (await fetch('../session')).status)).toBe(401);
  });

  test('a key that was replaced while the question was open is not accepted', async () => {
    const { fleet, url } = await scratchApi({ master: { auto_accept: false } });
    const first = fleet.startMinion('db1');
    const page = await visit(url, '#/keys');
    await button(page, 'Accept db1').click();
    const firstFingerprint = await page.getByRole('dialog').locator('dd').innerText();
    await first.stop();
    await fleet.run('salt-key', '-y', '-d', 'db1');
    fleet.startMinion('other', { id: 'db1' });
    await eventually(async () => (await fleet.keys()).minions_pre.length === 1);
    await confirm(page, 'Accept');
    await alerts(page, 'no longer');
    expect(await fleet.keys()).toMatchObject({ minions: [], minions_pre: ['db1'] });

    await page.keyboard.press('Escape');
    await page.reload();
    await button(page, 'Reject db1').click();
    await confirm(page, 'Reject');
    await link(page, 'Rejected 1').click();
    await button(page, 'Accept db1').click();
    await confirm(page, 'Accept');
    await link(page, 'Accepted 1').waitFor();

    fleet.startMinion('db1');
    await link(page, 'Denied 1').click();
    await shows(page.getByRole('table', { name: 'Denied keys' }), firstFingerprint);
    await Promise.all([fleet.daemons.other.stop(), fleet.daemons.db1.stop()]);
    await button(page, 'Accept db1').click();
    await confirm(page, 'Accept');
    await link(page, 'Accepted 1').click();
    await shows(page.getByRole('table', { name: 'Accepted keys' }), firstFingerprint);
    await button(page, 'Delete db1').click();
    await confirm(page, 'Delete');
    await shows(page, 'No accepted keys');
  });

  test('ids, grains and returns are text on every page', async () => {
    const id = `<img>"'&lt;#%+`;
    const markup = '<img src=x onerror=alert(1)><script>alert(2)</script>';
    const { fleet, url } = await scratchApi({ master: { auto_accept: false } });
    fleet.startMinion('odd', { id, grains: { roles: [markup], [markup]: 'a name' } });
    const page = await visit(url, '#/keys');
    async function showsAsText(within, text) {
      await shows(within, text);
      expect(await page.locator('body :is(img, script)').count()).toBe(0);
    }

    await button(page, `Accept ${id}`).click();
    await showsAsText(page.getByRole('dialog'), id);
    await confirm(page, 'Accept');
    await shows(page, 'Accepted the key');
    await eventually(async () => (await fleet.runner('manage.up')).length === 1);
    await fleet.salt('-b', '1', '*', 'state.single', 'test.fail_with_changes', `name=${markup}`);
    await fleet.salt('*', 'test.echo', markup);

    await link(page, 'Fleet').click();
    await showsAsText(page, markup);
    await link(page, id).click();
    await page.reload();
    await showsAsText(region(page, 'Grains'), markup);
    await link(page, 'Last state run').click();
    await showsAsText(region(page, `Return of ${id}`), markup);
    await link(page, /^Job \d+/).click();
    await showsAsText(page.getByRole('listbox'), id);
    await link(page, 'Jobs').click();
    await link(page, `test.echo ${markup}`).click();
    await showsAsText(region(page, `Return of ${id}`), markup);
  });

  test('a lacking permission and an ended login are named, and what cannot be done is not offered', async () => {
    const users = { viewer: [{ '@runner': ['overview.*'] }, { '@wheel': ['key.reject_dict'] }], pinger: ['test.ping'] };
    const { url } = await scratchApi({ users, minions: ['web1'] });
    await alerts(await visit(url, '#/fleet', 'pinger'), "'@runner': ['overview.fleet']");

    const page = await visit(url, '#/keys?show=accepted', 'viewer');
    await button(page, 'Reject web1').waitFor();
    expect(await button(page, 'Delete web1').count()).toBe(0);

    await page.context().clearCookies();
    await page.goto(`${url}/console/#/jobs`);
    await shows(page, 'Your login has ended');
    await logIn(page, 'viewer');
    await shows(page, 'No jobs yet');
  });

  test('a page of another origin cannot use the login', async () => {
    const { fleet, url } = await scratchApi({ minions: ['web1'] });
    const page = await visit(url, '');
    const call = { client: 'local', tgt: 'web1', fun: 'test.ping' };
    const fields = Object.entries(call).map(([name, value]) => `<input name="${name}" value="${value}">`);
    const html = `<form method="post" action="${url}/">${fields.join('')}<button>Go</button></form>`;
    const server = createServer((_request, response) => response.setHeader('Content-Type', 'text/html').end(html));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());

    // Another port is the same site, so the browser sends the cookie; another name is not.
    for (const host of ['127.0.0.1', 'localhost']) {
      const other = await page.context().newPage();
      await other.goto(`http://${host}:${server.address().port}/`);
      const heard = await other.evaluate(
        async ([api, lowstate]) => {
          const body = new URLSearchParams(lowstate);
          await fetch(`${api}/`, { method: 'POST', mode: 'no-cors', credentials: 'include', body }).catch(() => {});
          const opens = (stream) =>
            new Promise((resolve) => {
              stream.onopen = () => resolve(true);
              stream.onerror = () => resolve(false);
            });
          return Promise.all([
            fetch(`${api}/keys`, { credentials: 'include' }).then(
              ({ ok }) => ok,
              () => false,
            ),
            opens(new EventSource(`${api}/events`, { withCredentials: true })),
            opens(new WebSocket(`${api.replace('http', 'ws')}/ws`)),
          ]);
        },
        [url, call],
      );
      expect(heard).toEqual([false, false, false]);
      const [response] = await Promise.all([other.waitForResponse(`${url}/`), button(other, 'Go').click()]);
      expect([401, 403]).toContain(response.status());
    }
    expect(await fleet.runner('jobs.list_jobs')).toEqual({});

    const own = (lowstate) =>
      fetch('../', { method: 'POST', body: new URLSearchParams(lowstate) }).then(({ ok }) => ok);
    expect(await page.evaluate(own, call)).toBe(true);
    expect(Object.keys(await fleet.runner('jobs.list_jobs'))).toHaveLength(1);
    expect(await page.evaluate(() => document.cookie)).toBe('');
  });

  test('the page outlasts a restart of the master, and the keyboard reaches each of many minions', async () => {
    const { fleet, url } = await scratchApi();
    const page = await visit(url, '#/keys');
    await fleet.daemons.master.stop('SIGTERM');
    await link(page, 'Fleet').click();
    await alerts(page, /master/i);
    const jid = await seedFleet(fleet, 1000);
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await link(page, 'Last run failed 10').waitFor();
    await page.getByRole('navigation', { name: 'Which minions' }).getByRole('link').last().focus();
    await press('Tab', 'ArrowDown');
    await isFocused(link(page, idAt(1)));
    await press('End');
    await isFocused(link(page, idAt(999)));
    await shows(page, '10.0.3.231');
    expect((await firstColumn(page)).length).toBeLessThan(50);

    await press('/');
    await page.keyboard.type('node009* and G@osfinger:Debian-12');
    await press('Enter');
    await lists(page, [90, 93, 96, 99].map(idAt));
    await page.goBack();
    await expect.poll(() => field(page, 'Target').inputValue(), { timeout: 60_000 }).toBe('');

    await page.goto(`${url}/console/#/rollouts/${jid}`);
    await region(page, `Return of ${idAt(96)}`).waitFor();
    await link(page, 'Succeeded 990').focus();
    await press('Tab', 'ArrowRight');
    await region(page, `Return of ${idAt(97)}`).waitFor();
    await press('End');
    await region(page, `Return of ${idAt(999)}`).waitFor();
    await press('Tab');
    await isFocused(link(page.getByRole('table'), idAt(999)));
    expect(page.url()).toContain(`minion=${idAt(999)}`);
  });
});
