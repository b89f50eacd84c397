import type { ReplyOf, RequestOf } from '@saltern/bus';
import { AccessError, type Call, isOver, type JobUpdate } from '@saltern/client';
import { pack } from '@saltern/codecs';
import { str, timerMs, UserError } from '@saltern/values';
import { peerRequesters } from '../access/peer-rights.ts';
import { notAllowed } from '../access/principal.ts';
import type { Requester } from '../access/requester.ts';
import { peerActor } from '../audit/deed.ts';
import { jobAttempt } from '../audit/jobs.ts';
import { withTimeout } from '../jobs/timeout.ts';
import type { Parts } from '../parts.ts';
import { RateLimit } from '../rate-limit.ts';

type PeerParts = Parts<'audit' | 'jobs' | 'log' | 'matcher' | 'settings' | 'startRun'>;

/** Each job is stored with its arguments. */
const MAX_CALL_BYTES = 2 ** 20;
/** A hundredth of what the master takes. */
const MAX_JOBS_A_MINION = 100;
/** Salt pays no heed to a runner's timeout, whose default is short, and waits this long. */
const LEAST_RUNNER_WAIT_MS = 60_000;

/** What minions call on each other and on the master. */
export class PeerCalls {
  private readonly limit = new RateLimit('calls to peers and runners', { atOnce: 1000, perSecond: 10 });
  private readonly requesterOf: (minion: string) => Requester;

  constructor(private readonly parts: PeerParts) {
    this.requesterOf = peerRequesters(parts);
  }

  async publish(minion: string, { call: asked, timeoutMs, ...job }: RequestOf<'publish'>): Promise<ReplyOf<'publish'>> {
    const { jobs } = this.parts;
    const [call, requester] = [this.admit(minion, asked), this.requesterOf(minion)];
    const { user } = requester;
    const request = { ...job, calls: [call], compound: false, user, timeoutSeconds: Math.ceil(timeoutMs / 1000) };
    const returns: ReplyOf<'publish'>['returns'] = [];
    let finish = (): void => {};
    const finished = new Promise<void>((resolve) => {
      finish = resolve;
    });
    const watcher = (update: JobUpdate): void => {
      if (update.type === 'status' && isOver(update.status)) finish();
      if (update.type !== 'target' || update.condition !== 'returned' || update.retcode === undefined) return;
      const { value = null, retcode, outputter } = update;
      returns.push({ minion: update.minion, value, retcode, outputter });
    };
    try {
      if (call.fun.startsWith('publish.')) throw notAllowed(user, `have others run ${call.fun}`);
      // First, so that a minion without rights cannot make the master try its target.
      requester.assertMayRun([call], []);
      await requester.assertMayTarget(job);
      if (jobs.drivers().filter((driver) => driver.job.request.peer === minion).length >= MAX_JOBS_A_MINION)
        throw new UserError(`${minion} already has ${MAX_JOBS_A_MINION} jobs under way on others`);
      const driver = await jobs.submit(request, requester, watcher);
      if (!driver) return { returns };
      const timer = setTimeout(finish, timerMs(timeoutMs)).unref();
      await finished;
      clearTimeout(timer);
      driver.unwatch(watcher);
      return { jid: driver.job.jid, returns };
    } catch (error) {
      this.parts.audit.noteRefusal(error, () => jobAttempt(peerActor(minion), request, 'refused'));
      return { refusal: this.refusalIn(error), returns };
    }
  }

  async runner(minion: string, { call: asked, timeoutMs }: RequestOf<'runner'>): Promise<ReplyOf<'runner'>> {
    const call = this.admit(minion, asked);
    try {
      const { jid, finished } = await this.parts.startRun({
        kind: 'runner',
        call,
        requester: this.requesterOf(minion),
      });
      const late = `The runner ${call.fun} has not returned in time, and goes on as run ${jid}`;
      const { value, success } = await withTimeout(finished, Math.max(timeoutMs, LEAST_RUNNER_WAIT_MS), late);
      return { value, success };
    } catch (error) {
      return { refusal: this.refusalIn(error), value: null, success: false };
    }
  }

  /** Keywords with two underscores, such as `__pub_id`, say who calls and for which run. A minion cannot set them. */
  private admit(minion: string, call: Call): Call {
    this.limit.spend(minion, 1);
    if (pack(call).length > MAX_CALL_BYTES)
      throw new UserError("The arguments of a minion's call can take at most 1 MiB");
    return { ...call, kwargs: new Map([...call.kwargs].filter(([name]) => !str(name).startsWith('__'))) };
  }

  private refusalIn(error: unknown): string {
    if (!(error instanceof AccessError)) throw error;
    this.parts.log.warn(error.message.replace(/\p{Cc}/gu, '?'));
    return error.message;
  }
}
