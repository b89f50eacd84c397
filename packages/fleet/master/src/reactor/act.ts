import type { JobUpdate } from '@saltern/client';
import { str, UserError } from '@saltern/values';
import { trusted } from '../access/requester.ts';
import { jobRequestSchema } from '../jobs/request.ts';
import type { Parts } from '../parts.ts';
import type { RenderedReaction } from './reactions.ts';
import { REACTOR_USER } from './task.ts';

interface Follower {
  /** Told the id of the job or run before any event bears it. */
  onAccepted(jid: string): void;
  report(what: string): void;
}

/** Starts a reaction's job or run, and waits only until that is stored. */
export async function act(
  parts: Parts<'jobs' | 'log' | 'startRun'>,
  reaction: RenderedReaction,
  follower: Follower,
): Promise<void> {
  const { onAccepted, report } = follower;
  const requester = trusted(REACTOR_USER);
  if (reaction.kind === 'local') {
    const written = { ...reaction.job, compound: false, user: REACTOR_USER };
    const request = jobRequestSchema.safeParse(written);
    if (!request.success)
      throw new UserError(request.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
    const watcher = (update: JobUpdate): unknown => update.type === 'accepted' && update.jid && onAccepted(update.jid);
    const job = await parts.jobs.submit(request.data, requester, watcher);
    if (!job) parts.log.warn(`Reactor ${reaction.file}: the target of '${reaction.id}' matches no minion`);
    return;
  }
  const run = await parts.startRun({ kind: reaction.kind, call: reaction.call, requester, isAsync: true, onAccepted });
  void run.finished.then(({ success, error, value }) => {
    if (!success) report(`failed as ${run.jid}${error ? `: ${str(value)}` : ''}`);
  });
}
