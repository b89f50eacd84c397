import { describeError, UserError } from '@saltern/values';
import { pause } from './coalesce.ts';
import type { ClusterParts } from './joined.ts';
import type { Membership } from './membership.ts';

const JOBS_AT_ONCE = 100;

async function adopt(jid: string, parts: ClusterParts, membership: Membership): Promise<void> {
  const { records, jobs, cluster } = parts;
  const [{ lease }, log] = [membership, parts.log.child({ jid })];
  const row = await records.adopt(jid, lease);
  // The job is this master's for as long as the lease is, so it must be taken up whatever that takes.
  for (; row && lease === membership.lease; await pause()) {
    try {
      if (!(await cluster.catchUp())) continue;
      await jobs.takeUp(row, lease);
      return log.info(`Took over job ${jid}`);
    } catch (error) {
      if (!(error instanceof UserError)) return log.error(`Job ${jid} cannot be taken over: ${describeError(error)}`);
    }
  }
}

/** Takes up the jobs whose master has gone. Where several masters try, the store gives each job to one. */
export async function adoptOrphans(parts: ClusterParts, membership: Membership): Promise<void> {
  const orphans = membership.isJoined ? await parts.records.orphans() : [];
  while (orphans.length > 0)
    await Promise.all(orphans.splice(0, JOBS_AT_ONCE).map((jid) => adopt(jid, parts, membership)));
}
