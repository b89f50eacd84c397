import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DIST, launch } from '../support/fleet.ts';
import { alerts, button, confirm, field, link, region, sharedConsole, shows, soon } from './console.ts';

const files = {
  'salt/site.sls': `config:\n  file.managed: [name: 'ROOT/{{ grains.id }}.conf', contents: "port = 8080  "]\n`,
  'salt/orch.sls': `
greet:
  salt.function: [name: test.ping, tgt: web1]
hold:
  salt.function: [name: cmd.run, tgt: web2, arg: ['until [ -e ROOT/go ]; do sleep 0.05; done; exit 3']]
count:
  salt.runner: [name: manage.up]
`,
  'web1.conf': 'port = 80\n',
  'web2.conf': 'port = 80\n',
};
const looks = { '@runner': ['overview.*'] };
const users = {
  viewer: [looks],
  kim: [looks, '@plan', { web1: ['test.*', 'state.*', 'disk.*'] }, { '@runner': ['batch.retry'] }],
  lee: [looks, '@plan', 'state.*', 'test.*'],
};
const master = { plan_second_person: true, publisher_acl_blacklist: { modules: ['disk.*'] } };
const WORDS = [
  '8080',
  "'8080'",
  '-n',
  `it's "$HOME" \`id\` !! \\ *`,
  '{a: [1.0, 12345678901234567890]}',
  'k=0644',
  '=x',
  '--args-stdin',
  '"a\\nb \\x23"',
];

const { scratchConsole } = sharedConsole();
const jidOf = (page) => /\d{20}/.exec(page.url())[0];

async function run(page, title) {
  await button(page, 'Run…').click();
  await shows(page.getByRole('dialog'), title);
  await button(page.getByRole('dialog'), 'Run').dblclick();
  await page.waitForURL(/#\/(jobs|rollouts)\/\d+/);
  await shows(page.locator('.pill'), /Complete|With failures|Halted/);
  return jidOf(page);
}

describe('operating from the console', { tags: 'chromium' }, () => {
  test('jobs, plans and orchestrations, each as far as a login may', { timeout: 300_000 }, async () => {
    const { fleet, open, runAs } = await scratchConsole({ files, users, master, minions: ['web1', 'web2'] });
    const ask = async (user, fun, kwarg) => (await runAs(user, { client: 'runner', fun, kwarg })).body.return[0];
    const jobs = async (fun) => Object.keys(await fleet.runner('jobs.list_jobs', `search_function=${fun}`));
    const config = (id) => readFileSync(join(fleet.root, `${id}.conf`), 'utf8');

    // A function from the search, with its fields.
    const page = await open('#/fleet?target=web*');
    await link(page, 'Run a function').click();
    await shows(page, '2 minions match');
    await field(page, 'Target').fill('web1, web9');
    await page.getByLabel('Type of target').selectOption('list');
    await shows(page, 'No such minion: web9');
    await field(page, 'Target').fill('web1');
    await field(page, 'Function').fill('cmd run');
    await button(page, /^cmd\.run /).click();
    await field(page, 'cmd').fill('WORD=hunter2 printenv WORD');
    await page.getByText('Other arguments').click();
    await page.getByLabel('python_shell').selectOption('True');
    await shows(
      region(page, 'Command line'),
      "salt -L web1 cmd.run 'cmd=WORD=hunter2 printenv WORD' python_shell=True",
    );
    expect(await page.evaluate(() => JSON.stringify([location.href, localStorage, sessionStorage]))).not.toContain(
      'hunter2',
    );
    await run(page, 'Run cmd.run on 1 minion?');
    await shows(region(page, 'Return of web1'), 'hunter2');
    expect(await jobs('cmd.run')).toHaveLength(1);

    // The button, the command line and "Run again" make the same job.
    await link(page, 'Run').click();
    await field(page, 'Target').fill('web* and not G@os:None');
    await field(page, 'Function').fill('test.arg');
    await field(page, 'More arguments').fill(WORDS.join('\n'));
    await page.getByText('Rollout options').click();
    await field(page, 'batch').fill('many');
    await alerts(page, 'batch');
    await field(page, 'batch').fill('1,50%');
    await field(page, 'health_check').fill(`test.echo "it's up"`);
    await page.getByLabel('failhard').check();
    const line = await region(page, 'Command line').locator('pre').textContent();
    await run(page, 'Run test.arg on 2 minions?');
    await link(page, 'Run again').click();
    await run(page, 'Run test.arg on 2 minions?');
    const env = {
      ...process.env,
      PATH: `${join(DIST, 'bin')}:${process.env.PATH}`,
      SALT_CONFIG_DIR: join(fleet.root, 'master'),
    };
    expect((await launch('bash', ['-c', line], { env }).ended).status).toBe(0);
    const made = [];
    for (const jid of await jobs('test.arg')) {
      const { stdout } = await fleet.run('salt-run', '--out=json', 'jobs.list_job', jid);
      const { options, target, target_type } = await ask('admin', 'overview.job', { jid });
      made.push([/"Arguments":.*?"Target"/s.exec(stdout)[0].replace(/\s+/g, ' '), options, target, target_type]);
    }
    expect(made).toEqual([made[0], made[0], made[0]]);
    expect(made[0][0]).toContain('8080, "8080", "-n"');
    expect(made[0][0]).toContain('1.0, 12345678901234567890');
    expect(made[0][1]).toContain('--failhard');

    // A plan, which its author may not apply.
    await link(page, 'Plans').click();
    await link(page, 'Make a plan').click();
    await field(page, 'Target').fill('web*');
    await field(page, 'mods').fill('site');
    await button(page, 'Preview').dblclick();
    await shows(page, 'A second person has to apply it: anybody but admin');
    const id = jidOf(page);
    await shows(region(page, '2 minions: would change'), '/<id>.conf');
    expect(await page.locator('.diff .added').first().textContent()).toContain('+port = 8080  ');
    expect(await button(page, 'Apply…').count()).toBe(0);
    expect(await ask('kim', 'overview.plans')).toEqual([]);
    for (const user of ['viewer', 'kim']) expect(await ask(user, 'overview.plan_changes', { id })).toMatch(/may not/);

    const second = await open('#/plans', 'lee');
    await link(second, 'site').click();
    await button(second, 'Apply…').click();
    await shows(second.getByRole('dialog'), 'Apply this plan to 2 minions?');
    await confirm(second, 'Apply');
    await shows(second.locator('.pill'), 'Complete');
    const applied = jidOf(second);
    expect(config('web2')).toBe('port = 8080  \n');
    await link(second, 'Undo').waitFor();
    expect(await link(second, 'Run again').count()).toBe(0);
    await link(second, 'Undo').click();
    await run(second, 'Run state.undo on 2 minions?');
    expect(config('web2')).toBe('port = 80\n');
    await shows(page, 'Applied by lee');
    await link(region(page, 'Undo'), /^state\.undo/).waitFor();

    // A rollout that undoes itself.
    const safeguards = ['--undo-on-failure', '--health-check', 'test.false', '--health-timeout', '0'];
    const undone = await fleet.submit('-b', '1', ...safeguards, 'web*', 'state.apply', 'site');
    await page.goto(page.url().replace(/#.*/, `#/rollouts/${undone}`));
    await soon(() => region(page, 'Undo').innerText()).toMatch(/Undone\s+web1/);
    await button(page, 'Retry the rest').waitFor();

    // What is offered follows the target, the blacklist and the rules.
    const allowed = async (user, jid) => (await ask(user, 'overview.job_actions', { jid })).allowed;
    expect(await allowed('viewer', applied)).toEqual([]);
    expect(await allowed('kim', undone)).toEqual([]);
    expect(await allowed('lee', undone)).toEqual(['again']);
    expect(await allowed('kim', await fleet.submit('web1', 'test.false'))).toEqual(['retry', 'again']);
    const { functions } = await ask('kim', 'overview.functions');
    expect(new Set(functions.map(([name]) => name.split('.')[0]))).toEqual(new Set(['state', 'test']));
    expect((await ask('admin', 'overview.trial', { fun: 'disk.usage' })).refusal).toMatch(/blacklist/);
    const limited = await open('#/run?target=web*&fun=test.ping', 'kim');
    await alerts(limited, 'may not run test.ping like this on these minions');
    expect(await button(limited, 'Run…').isDisabled()).toBe(true);
    const viewer = await open('#/run', 'viewer');
    await shows(viewer, 'Your login may not start jobs');
    expect(await link(viewer, 'Run').count()).toBe(0);

    // An orchestration, while it runs and afterwards.
    await link(page, 'Orchestrations').click();
    const orchestration = fleet.run('salt-run', 'state.orchestrate', 'orch', 'pillar={key: hunter2}');
    await link(page, /^state\.orchestrate orch/).click();
    const steps = () => page.getByRole('list', { name: 'Steps' }).getByRole('heading').allTextContents();
    await soon(steps).toEqual(['greet', 'hold']);
    expect(await ask('viewer', 'overview.runs')).toEqual({ runs: [] });
    expect(await ask('viewer', 'overview.run', { jid: jidOf(page) })).toMatch(/that you may see/);
    fleet.write({ go: '' });
    await orchestration;
    await soon(steps).toEqual([/ greet /, /^Failed hold /, / count /].map((step) => expect.stringMatching(step)));
    await link(page, /^cmd\.run until/).click();
    await link(page, 'Its orchestration').waitFor();
  });
});
