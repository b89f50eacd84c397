import { loadMasterConfig, silentLog } from '@saltern/config';
import { describe, expect, test } from 'vitest';
import { takePackages } from '../../packages/fleet/master/src/inventory/reports.ts';
import { openStore } from '../../packages/fleet/store/src/index.ts';
import { eventually } from '../support/fleet.ts';
import { button, field, link, lists, region, sharedConsole, shows, soon } from './console.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const FILES = {
  'salt/top.sls': "base: {'*': [site]}",
  'salt/site.sls': `
conf: {file.managed: [name: 'ROOT/{{ grains.id }}.conf', contents: 'workers = 2']}
nap: {cmd.run: [name: 'sleep 0.3; [ {{ grains.id }} != web2 ]']}`,
  'pillar/top.sls': "base: {'*': [app]}",
  'pillar/app.sls': `include: [{db: {key: db}}]\nport: '8080'\nlimit: .inf\nmotd: '${MARKUP}'\ncopy: {user: ann}`,
  'pillar/db.sls': "password: hunter2\ntoken: {{ salt['secret.seal']('opened') }}",
  'classes/classes/base.yml': 'pillars: {port: 80, serial: 1, account: {user: kim}}',
  'classes/nodes/web1.yml': "classes: [base]\npillars: {serial: 18446744073709551617, copy: '${account}'}",
};
const MASTER = {
  ext_pillar_first: true,
  ext_pillar: [{ saltclass: [{ path: 'ROOT/classes' }] }, { cmd_json: 'echo \'{"rack": 7}\'' }],
  highstate_overdue_seconds: 1,
};
/** Hosts that are down, with what they last reported. rpm takes `3.0.14.a` for the older, and dpkg for the newer. */
const REPORTS = {
  deb1: ['dpkg', 'shop 3.0.14.a-1\nshop-doc 1.0'],
  rpm1: ['rpm', 'shop 1:3.0.14.a-1'],
  rpm2: ['rpm', 'shop 3.1-1\nshop.i686 3.0.9-1'],
};

const { scratchConsole } = sharedConsole();

async function addDownHosts(fleet) {
  await fleet.daemons.master.stop('SIGTERM');
  const store = await openStore(loadMasterConfig({ configDir: fleet.masterDir }).settings, silentLog);
  for (const [id, [manager, list]] of Object.entries(REPORTS)) {
    await store.minions.saveKeys(id, [{ minion: id, status: 'accepted', public_key: id }]);
    await takePackages({ store }, { id, publicKey: id }, { stamp: 'a', installed: { manager, list } });
  }
  await store.close();
  await fleet.startMaster();
}

const cellsOf = (page, name) =>
  page
    .getByRole('row')
    .filter({ has: page.getByRole('rowheader', { name, exact: true }) })
    .getByRole('cell')
    .allInnerTexts();

describe('the views of a fleet in Chromium', { tags: 'chromium' }, () => {
  test('an operator finds what is wrong, and a viewer sees no secret', { timeout: 300_000 }, async () => {
    const users = {
      viewer: [{ '@runner': ['overview.*'] }],
      owner: [{ '@runner': ['overview.*'] }, { web2: ['pillar.items'] }],
    };
    const { fleet, open, runAs } = await scratchConsole({ files: FILES, master: MASTER, users });
    await addDownHosts(fleet);
    fleet.startMinion('web1', { package_report_interval: 0.5 });
    fleet.startMinion('web2', { package_report_interval: 0 });
    await fleet.untilUp('web1', 'web2');
    await fleet.salt('web*', 'state.apply', 'test=True');
    const applied = JSON.parse((await fleet.run('salt', '--out=json', '--static', 'web*', 'state.apply')).stdout);
    await fleet.call('web1', 'state.single', 'test.nop', 'name=own');
    fleet.write({ 'web1.conf': `workers = ${MARKUP}\n` });
    await fleet.daemons.web2.stop('SIGTERM');
    await fleet.submit('-b', '1', '--queue-offline', '1h', 'web2', 'test.ping');

    const page = await open('');
    await shows(page, '5 of 5 minions need attention');
    await shows(region(page, 'Rollouts under way'), 'test.ping');
    await soon(() => region(page, 'Not connected').getByRole('listitem').first().innerText()).toMatch(
      /web2\s+Last seen: (just now|\d min)/,
    );
    const sumOf = async (name) => (await cellsOf(page, name)).reduce((sum, text) => sum + (Number(text) || 0), 0);
    await soon(() => Promise.all(['Changed', 'Failed', 'All runs'].map(sumOf))).toEqual([2, 1, 3]);
    for (const [figure, minions] of [
      ['4 Not connected', ['deb1', 'rpm1', 'rpm2', 'web2']],
      ['1 Last run failed', ['web2']],
      ['2 Highstate overdue', ['web1', 'web2']],
      ['3 with none on record', ['deb1', 'rpm1', 'rpm2']],
      [/^Failed on .*: 1/, ['web2']],
    ]) {
      await link(page, figure).click();
      await lists(page, minions);
      await page.goBack();
    }

    await link(page, '1 Drifted').click();
    await link(page, 'By state 1').click();
    await link(page, 'conf').click();
    await link(page, 'web1').click();
    await shows(region(page, 'Drift'), `-workers = ${MARKUP}`);

    await link(page, 'History').click();
    await lists(
      page,
      ['state.single test.nop name=own', 'state.apply', 'state.apply test=True'].map((text) =>
        expect.stringContaining(text),
      ),
    );
    await link(page, 'Slowest').nth(1).click();
    const slowest = Object.values(applied.web1).sort((a, b) => b.duration - a.duration);
    await soon(() => page.getByRole('rowheader').allInnerTexts()).toEqual(slowest.map((state) => state.__id__));

    await link(page, 'Pillar and classes').click();
    await soon(() => cellsOf(page, 'db:password')).toEqual(['••••••', 'base: db.sls']);
    await button(page, 'Show values').click();
    const inClass = (file) =>
      expect.stringMatching(new RegExp(`^${file.replaceAll('CLASS', 'ext_pillar saltclass, \\S*')}$`));
    for (const [key, ...cells] of [
      ['port', "'8080'", inClass('base: app.sls\noverrides CLASSbase.yml')],
      ['serial', '18446744073709551617', inClass('CLASSweb1.yml\noverrides CLASSbase.yml')],
      ['account:user', "'kim'", inClass('CLASSbase.yml')],
      ['copy:user', "'ann'", inClass('base: app.sls\noverrides CLASSweb1.yml')],
      ['limit', 'inf', 'base: app.sls'],
      ['motd', `'${MARKUP}'`, 'base: app.sls'],
      ['rack', '7', 'ext_pillar cmd_json'],
      ['db:token', expect.stringMatching(/^'sealed:v1:/), 'base: db.sls'],
    ])
      await soon(() => cellsOf(page, key)).toEqual(cells);
    await soon(() => region(page, 'Class tree').locator('code').allInnerTexts()).toEqual(['web1', 'base']);
    expect(await page.getByRole('note').count()).toBe(0);
    fleet.write({ 'pillar/db.sls': 'password: hunter3' });
    await button(page, 'Compile again').click();
    await shows(page.getByRole('note'), 'db:password, db:token');
    expect(await page.locator('body img').count()).toBe(0);

    await link(page, 'Packages').click();
    await field(page, 'Package').fill('Shop');
    await field(page, 'Below version').fill('3.0.14.1');
    await page.keyboard.press('Enter');
    await lists(page, ['rpm1', 'rpm2']);
    await link(page, 'Not below 1').click();
    await lists(page, ['deb1']);
    await eventually(async () => (await fleet.runner('inventory.packages', 'bash')).installed.web1);
    await page.reload();
    await link(page, 'Unknown 1').click();
    await lists(page, ['web2']);

    const asked = (user, fun, kwarg) => runAs(user, { client: 'runner', fun, kwarg }).then(({ text }) => text);
    const masked = await asked('viewer', 'overview.pillar', { minion: 'web1' });
    expect(masked).toContain('db:password');
    expect(masked).not.toMatch(/hunter|8080|sealed:/);
    expect(await asked('owner', 'overview.pillar', { minion: 'web1', reveal: true })).toContain(
      'may not see the pillar values',
    );
    expect(await asked('owner', 'overview.pillar', { minion: 'web2', reveal: true })).toContain('hunter3');
    const viewed = await open('#/fleet/web1?show=drift', 'viewer');
    await shows(region(viewed, 'Drift'), 'To see the changes');
    await link(viewed, 'Pillar and classes').click();
    await shows(viewed, 'To see the values');
    expect(await button(viewed, 'Show values').count()).toBe(0);
  });
});
