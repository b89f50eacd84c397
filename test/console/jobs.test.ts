import { describe, expect, test } from 'vitest';
import { button, cell, confirm, field, link, lists, region, sharedConsole, shows, soon } from './console.ts';
import { idAt, seedFleet } from './seeded-fleet.ts';

const { scratchConsole } = sharedConsole();

const LONG = 'web-frontend-production-eu-west-1.datacentre.example.com-b1';
const MIXED = `
motd:
  file.managed: [name: ROOT/motd, contents: "hello  \\n"]
broken: test.fail_with_changes
calm: test.succeed_without_changes
`;

const cellsOf = (page) => page.getByRole('listbox').getByRole('option').allInnerTexts();
const isWhole = (text) =>
  text.evaluate((own) => own.getBoundingClientRect().right <= own.closest('td').getBoundingClientRect().right);

describe("the console's jobs", { tags: 'chromium' }, () => {
  test('runs and rollouts read as on the command line', async () => {
    const files = { 'salt/mixed.sls': MIXED, motd: 'hello\n' };
    const { fleet, open } = await scratchConsole({ files });
    const ipv4 = ['127.0.0.1', '192.168.7.9'];
    for (const [folder, id, rack] of [
      ['a1', 'a1', 'a'],
      ['a2', 'a2', 'a'],
      ['b1', LONG, 'b'],
    ])
      fleet.startMinion(folder, { id, grains: { rack, ipv4 } });
    const page = await open('#/jobs');
    await fleet.untilUp('a1', 'a2', LONG);

    await fleet.salt('a1', 'state.apply', 'mixed', `pillar={"long": "${'x'.repeat(600)}"}`, 'test=True');
    const preview = link(page, /^state.apply test=True mixed/);
    expect(await isWhole(preview.getByText('test=True', { exact: true }))).toBe(true);
    await preview.click();
    await shows(region(page, 'Return of a1'), '3 states, 2 would change');

    await fleet.salt('a1', 'test.echo,state.apply', 'first', ',', 'mixed');
    await link(page, 'Fleet').click();
    await shows(page, '192.168.7.9, 127.0.0.1');
    expect(await isWhole(link(page, LONG))).toBe(true);
    await link(page, 'Failed 3 states, 1 failed, 2 changed').click();
    const compound = region(page, 'Return of a1');
    await shows(compound, 'first');
    expect(await compound.locator('summary strong').allInnerTexts()).toEqual(['broken', 'motd']);
    await shows(compound, 'mixed.sls:4');
    expect(await compound.locator('.diff .added').textContent()).toBe('+hello  \n');
    expect(await compound.locator('.diff mark').textContent()).toBe('  ');

    const gated = `until [ -e ${fleet.root}/go-{{ grains.id }} ]; do sleep 0.05; done`;
    const check = `cmd.run '[ {{ grains.id }} != a2 ] || { echo port closed; exit 1; }' template=jinja`;
    const options = ['-b', '3', '--batch-per', 'rack=1', '--health-check', check, '--health-timeout', '0'];
    fleet.write({ 'go-a1': '' });
    const jid = await fleet.submit(...options, '*', 'cmd.run', gated, 'template=jinja');
    await page.goto(page.url().replace(/#.*/, `#/rollouts/${jid}`));
    await cell(page, 'a2: Running').waitFor();
    expect(await cellsOf(page)).toEqual(['a1', LONG, 'a2']);
    await cell(page, 'a1: Succeeded').waitFor();
    await link(page, 'Succeeded 1').click();
    await link(page, 'All 3').click();
    await region(page, 'Return of a1').waitFor();
    fleet.write({ 'go-a2': '' });
    await lists(page, ['a2', 'a1', LONG]);
    await cell(page, 'a2: Unhealthy').waitFor();
    expect(await region(page, 'Return of a1').count()).toBe(1);
    await shows(page.getByRole('table'), 'It did not pass the health check: port closed');

    await page.getByRole('listbox').press('End');
    await button(page, 'Release slot').click();
    await confirm(page, 'Release');
    await shows(region(page, 'Return of a2'), 'It did not pass the health check (its slot was released): port closed');
    await shows(region(page, 'Return of a2'), 'the job itself succeeded');
    fleet.write({ [`go-${LONG}`]: '' });
    await button(page, 'Retry the rest').click();
    await confirm(page, 'Run');
    await link(page, jid).waitFor();
    const [retry] = /\d{20}/.exec(page.url());
    await link(page, jid).click();
    await link(page, retry).waitFor();
    expect(await button(page, 'Retry the rest').count()).toBe(0);

    await link(page, 'Jobs').click();
    for (const [text, count] of [
      ['CMD.Run', 2],
      [jid, 1],
      ['MIXED', 2],
      [retry.slice(8), 1],
    ]) {
      await field(page, 'Find').fill(text);
      await page.keyboard.press('Enter');
      await soon(() => page.locator('tbody tr').count()).toBe(count);
    }
  });

  test('Back returns to where a list was, and a grain without its prefix gets a hint', async () => {
    const { fleet, open } = await scratchConsole();
    await seedFleet(fleet, 200);
    const page = await open('#/fleet');
    const list = page.locator('.long-table');
    await link(page, idAt(0)).waitFor();
    await list.evaluate((box) => box.scrollTo(0, 3400));
    await link(page, idAt(105)).click();
    await region(page, 'Grains').waitFor();
    await page.goBack();
    await link(page, idAt(105)).waitFor();
    expect(await list.evaluate((box) => box.scrollTop)).toBe(3400);

    await field(page, 'Target').fill('node* and roles:web');
    await page.keyboard.press('Enter');
    await shows(page.getByRole('note'), 'node* and G@roles:web');
  });
});
