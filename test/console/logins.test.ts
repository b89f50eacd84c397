import { expect, test } from 'vitest';
import { PASSWORD } from '../support/api.ts';
import { scratchCertificate } from '../support/certificate.ts';
import { scratchDirectory } from '../support/directory.ts';
import { alerts, button, confirm, field, link, lists, logIn, sharedConsole, shows } from './console.ts';
import { identityProvider, prefixProxy } from './identity-provider.ts';

const { newPage, scratchConsole } = sharedConsole();

async function makeToken(page, name, password) {
  await button(page, 'New token').click();
  await field(page, 'What it is for').fill(name);
  if (password) await page.getByLabel('Your password').fill(password);
  await page.keyboard.press('Enter');
  const token = await field(page, 'Token').inputValue();
  await button(page, 'Done').click();
  return token;
}

test(
  "people log in by password and by single sign-on behind a proxy's prefix, and keep tokens",
  { tags: ['chromium', 'openssl'] },
  async () => {
    const certificate = scratchCertificate();
    const proxy = await prefixProxy(certificate);
    const accounts = {
      kim: { email: 'kim@shop.test', email_verified: true, groups: ['ops', 'staff'] },
      claimant: { email: 'kim@shop.test', email_verified: false, groups: ['ops'] },
      stranger: { email: 'stranger@shop.test', email_verified: true },
    };
    const provider = await identityProvider(certificate, `${proxy.url}/login/oidc/callback`, accounts);
    const { fleet, port, send } = await scratchConsole({
      master: {
        ...provider.settings,
        'auth.oidc.username_claim': 'email',
        external_auth: { oidc: { 'ops%': ['@jobs'], 'staff%': ['@overview'] }, sharedsecret: { admin: ['@runner'] } },
      },
    });
    proxy.passTo(port);
    const sessionOf = (token) =>
      send('/session', { token }).then(({ status, body }) => (status === 200 ? body.return[0] : status));
    const page = await newPage({ ignoreHTTPSErrors: true });
    async function signOn(account) {
      await page.context().clearCookies({ domain: '127.0.0.1' });
      await button(page, 'Use single sign-on').click();
      await link(page, account).click();
    }

    await page.goto(`${proxy.url}/console/#/tokens`);
    await logIn(page, 'admin', 'wrong');
    await alerts(page, 'Wrong user or password');
    for (const account of ['claimant', 'stranger']) {
      await signOn(account);
      await alerts(page, 'The sign-on was refused');
    }
    const replying = page.waitForRequest(/\/callback\?/);
    await signOn('kim');
    await shows(page, 'No API tokens');
    expect(page.url()).toBe(`${proxy.url}/console/#/tokens`);
    expect(await page.context().cookies(proxy.url)).toMatchObject([
      { name: 'session_id', secure: true, httpOnly: true },
    ]);
    const kims = await makeToken(page, '<b>laptop</b>');
    const { user, perms, start, expire } = await sessionOf(kims);
    expect([user, perms, expire - start <= 3600]).toEqual(['kim@shop.test', ['@jobs', '@overview'], true]);

    // A reply is good for nothing in a browser that did not ask for it, or that has asked anew.
    const reply = `/login/oidc/callback${new URL((await replying).url()).search}`;
    for (const [Cookie, outcome] of [
      ['', 'lost'],
      [`sign_on=${'0'.repeat(64)}`, 'refused'],
    ])
      expect((await send(reply, { headers: { Cookie } })).headers.get('Location')).toBe(
        `${proxy.url}/console/?sign_on=${outcome}`,
      );

    const second = await page.context().newPage();
    await second.goto(`${proxy.url}/console/#/tokens`);
    await shows(second.locator('header'), 'kim@shop.test');
    accounts.kim.groups = ['staff'];
    await button(page, 'Log out').click();
    await shows(second, 'Your login has ended');
    await signOn('kim');
    await button(second, 'Log out').waitFor();
    expect((await sessionOf(kims)).perms).toEqual(['@overview']);

    await page.context().clearCookies();
    await page.reload();
    await logIn(page, 'admin');
    await shows(second.locator('header'), 'admin');
    const admins = await makeToken(page, 'deploys', PASSWORD);
    await lists(page, ['<b>laptop</b>', 'deploys']);
    await button(page, 'Revoke <b>laptop</b>').click();
    await confirm(page, 'Revoke');
    await lists(page, ['deploys']);
    expect([await sessionOf(kims), (await sessionOf(admins)).user]).toEqual([401, 'admin']);

    await second.close();
    provider.stop();
    await fleet.daemons.master.stop('SIGTERM');
    await page.reload();
    await shows(page, 'Your login cannot be checked now');
    await fleet.startMaster();
    await button(page, 'Log out').click();
    await button(page, 'Use single sign-on').click();
    await alerts(page, 'cannot be used now');
  },
  240_000,
);

test("a directory's user chooses that way to log in, and has their group's rights", {
  tags: ['chromium', 'slapd', 'openssl'],
}, async () => {
  const directory = await scratchDirectory();
  const external_auth = { sharedsecret: { admin: ['@runner'] }, ldap: { 'staff%': ['@overview'] } };
  const { url } = await scratchConsole({ master: { ...directory.settings(), external_auth } });
  const page = await newPage();
  await page.goto(`${url}/console/#/jobs`);
  await page.getByLabel('Method').selectOption('ldap');
  await logIn(page, 'ANN', 'pw');
  await shows(page, 'No jobs yet');
  expect(await page.locator('.user').innerText()).toBe('ann');
});
