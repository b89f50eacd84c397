// Not a test: `node scripts/benchmarks/console.mjs` runs it, and it prints how quick the pages are.
import { readFileSync } from 'node:fs';
import { test } from 'vitest';
import { PASSWORD, scratchApi } from '../support/api.ts';
import { sharedBrowser } from '../support/browser.ts';
import { idAt, seedFleet } from './seeded-fleet.ts';
import { seedViews } from './seeded-views.ts';

const MINIONS = Number(process.env.MINIONS ?? 5000);
const STATES = 50;
const newPage = sharedBrowser();

/** Of its main thread. */
const cpuMsOf = ({ child }) =>
  Math.round(Number.parseInt(readFileSync(`/proc/${child.pid}/schedstat`, 'utf8'), 10) / 1e6);

/** In the page: from an act to the first frame after the one in which the element holds the text. */
async function timeInPage({ address, click, scroll, until: [selector, text] }) {
  const frame = () => new Promise(requestAnimationFrame);
  performance.clearResourceTimings();
  const start = performance.now();
  if (address) location.hash = address;
  if (click) document.querySelector(click).click();
  if (scroll) document.querySelector('.long-table').scrollTop = scroll;
  while (!document.querySelector(selector)?.textContent.includes(text)) await frame();
  await frame();
  const bytes = performance.getEntriesByType('resource').reduce((sum, entry) => sum + entry.encodedBodySize, 0);
  return { ms: Math.round(performance.now() - start), kB: Math.round(bytes / 1000) };
}

test(`the console with ${MINIONS} minions of ${STATES} states`, { timeout: 600_000 }, async () => {
  const { fleet, url } = await scratchApi();
  const jid = await seedFleet(fleet, MINIONS, STATES);
  await seedViews(fleet, MINIONS);
  const page = await newPage();
  await page.request.post(`${url}/login`, { form: { eauth: 'sharedsecret', username: 'admin', password: PASSWORD } });
  await page.goto(`${url}/console/#/keys`);
  await page.getByText('No pending keys').waitFor();
  const figures = {};
  const time = async (name, step) => {
    const before = cpuMsOf(fleet.daemons.master);
    const timed = await page.evaluate(timeInPage, step);
    figures[name] = { ...timed, "master's CPU, ms": cpuMsOf(fleet.daemons.master) - before };
  };
  const lastRun = ['tbody', `${STATES} states`];

  await time('fleet, first look after a start', { address: '/fleet', until: lastRun });
  await time('fleet, scroll to the end', {
    scroll: 1e7,
    until: ['tbody tr:last-child', `${idAt(MINIONS - 1)}Not connected`],
  });
  await time('fleet, a target on grains', {
    address: '/fleet?target=G@osfinger:Debian-12',
    until: ['h1 + *', `${Math.ceil(MINIONS / 3).toLocaleString('en')} minions`],
  });
  await time('front page', { address: '/overview', until: ['.week', 'All runs'] });
  await time('drift by minion', { address: '/drift', until: ['tbody', 'motd'] });
  await time('packages, every list another', {
    address: '/packages?name=openssl&below=3.0.14',
    until: ['tbody', '3.0.11'],
  });
  await time("a minion's history", { address: `/fleet/${idAt(0)}?show=history`, until: lastRun });
  await time('jobs', { address: '/jobs', until: ['tbody', 'succeeded'] });
  await time('undo form for a rollout', { address: `/run/${jid}?undo=1`, until: ['.matches', 'minions match'] });
  await time('fleet, again', { address: '/fleet', until: lastRun });
  await time('rollout, grid and first failure', { address: `/rollouts/${jid}`, until: ['.returned', '1 failed'] });
  await time('rollout, choose a cell', { click: '#cell-0', until: ['.returned', 'no changes'] });
  await time('run, a target counted (with 250 ms for typing)', {
    address: '/run?target=G@osfinger:Debian-12&fun=test.ping',
    until: ['.matches', 'minions match'],
  });

  const waiting = await fleet.submit('-b', '100', '--queue-offline', '1h', '*', 'test.ping');
  await time('rollout under way', { address: `/rollouts/${waiting}`, until: ['.progress', 'Waiting'] });
  await page.getByRole('button', { name: 'Pause' }).waitFor();
  await time('rollout, pause', { click: '.buttons button', until: ['.pill', 'Paused'] });
  await page.getByRole('button', { name: 'Stop' }).click();
  await time('rollout, stop: every cell changes', { click: 'dialog .harmful', until: ['.progress', 'Skipped'] });
  console.table(figures);
});
