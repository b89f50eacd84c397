// Not a test: `node scripts/benchmarks/audit.mjs` runs it, and it prints what a large audit log costs.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { silentLog } from '@saltern/config';
import { test } from 'vitest';
import { AuditLog } from '../../packages/fleet/master/src/audit/audit-log.ts';
import { jobAttempt } from '../../packages/fleet/master/src/audit/jobs.ts';
import { exportLines, search } from '../../packages/fleet/master/src/audit/search.ts';
import { storePlace } from '../support/store.ts';

const RECORDS = Number(process.env.RECORDS ?? 1_000_000);
const cpuMs = () => (({ user, system }) => (user + system) / 1000)(process.cpuUsage());

test(`an audit log of ${RECORDS} records`, { timeout: 3_600_000 }, async () => {
  const place = storePlace();
  const store = await place.open();
  const parts = { store, audit: new AuditLog(store.audit, silentLog) };
  const figures = {};
  async function time(name, work) {
    let [turnAt, longest] = [cpuMs(), 0];
    const start = turnAt;
    const watch = setInterval(() => {
      [longest, turnAt] = [Math.max(longest, cpuMs() - turnAt), cpuMs()];
    }, 1);
    await work();
    clearInterval(watch);
    figures[name] = { 'CPU ms': Math.round(cpuMs() - start), 'longest turn, CPU ms': Math.round(longest) };
  }
  const actor = { user: 'kim', eauth: 'pam', via: 'api', address: '192.0.2.7' };
  const job = { target: 'web1', targetType: 'glob', calls: [{ fun: 'state.apply', args: ['web'], kwargs: new Map() }] };
  const fleet = Array.from({ length: 50_000 }, (_, n) => `web${n}.example.com`);
  const page = { count: 200, seconds: 3600 };

  await time('write', async () => {
    for (let n = 1; n <= RECORDS; n++) {
      parts.audit.note({ ...jobAttempt(actor, job, 'started', ['web1']), jid: '1'.repeat(20), outcome: 'started' });
      if (n % 1000 === 0) await parts.audit.flush();
    }
  });
  await time('a job to 50,000', () => parts.audit.forJob(jobAttempt(actor, job, 'started', fleet)));
  await time('the same again', () => parts.audit.forJob(jobAttempt(actor, job, 'started', fleet)));
  await time('first page', () => search(parts, page));
  await time('search all, in vain', () => search(parts, { ...page, user: 'lee' }));
  await time('export all', async () => {
    for await (const _line of exportLines(parts, {}, new AbortController().signal));
  });
  console.table(figures);
  console.log(`${Math.round(statSync(join(place.folder, 'store.db')).size / RECORDS)} bytes a record`);
});
