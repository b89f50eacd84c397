import type { JobOffer, JobReturn, RequestOf, Session } from '@saltern/bus';
import { joinArguments, PLAN_KEYWORD } from '@saltern/jobs';
import { isMapping, type LooseRecord, timerMs, type Value } from '@saltern/values';
import { type Ask, askingAs, type GatewayParts } from './parts.ts';
import { question } from './questions.ts';
import { RunningJobs } from './running-jobs.ts';
import type { SaltMinion } from './salt-minion.ts';
import { CANNOT_OPEN, placeOfToken } from './sealed.ts';
import type { ZmtpConnection } from './wire/zmtp.ts';

const LEAST_LOOK_MS = 250;
const PING_EVERY_MS = 15_000;
/** How long a minion may take to say what it runs. */
const ANSWER_MS = 120_000;

const LOST: JobReturn = {
  value:
    'Minion did not return. [Interrupted]\nThe Salt minion no longer runs the job, and no result has come. It may have run in part, or whole.',
  retcode: 1,
  interrupted: true,
};

/** Why a call is not sent to a Salt minion at all. */
function objectionTo({ fun, ...given }: JobOffer['calls'][number]): string | undefined {
  if (fun === 'cp.recv_chunked' && given.kwargs.has('transfer'))
    return "This minion runs Salt, which cannot take a file from Saltern's salt-cp. Use cp.get_file.";
  if (fun.startsWith('state.') && given.kwargs.has(PLAN_KEYWORD))
    return 'This minion runs Salt, which cannot make or apply a plan';
  const isSealed = fun.startsWith('state.') && placeOfToken(joinArguments(given)) !== undefined;
  return isSealed || fun === 'secret.seal' ? CANNOT_OPEN : undefined;
}

function loadOf({ jid, calls, compound, user, peer, returners = [], returnerOptions }: JobOffer): LooseRecord {
  const [funs, args] = [calls.map(({ fun }) => fun), calls.map(joinArguments)];
  const [fun, arg] = compound ? [funs, args] : [funs[0], args[0]];
  const options = Object.fromEntries(returnerOptions ?? []);
  // Salt gives `id` to the function as `__pub_id`.
  return { ...options, jid, user, fun, arg, ret: returners.join(), ...(peer !== undefined && { id: peer }) };
}

/**
 * A Salt minion's daemon as the master sees it: a session that lasts as long as its connection to the publish port.
 * It does for the minion what ours does by itself: it claims jobs, and tells the master of those that are lost.
 */
export class Daemon {
  private readonly session: Session;
  private readonly ask: Ask;
  private readonly running = new RunningJobs();
  private readonly timers: NodeJS.Timeout[] = [];
  private open?: { readonly jid: string; readonly askedAt: number };
  private pingedAt = 0;
  private hasEnded = false;
  private grains?: RequestOf<'grains'>;

  constructor(
    private readonly parts: GatewayParts,
    private readonly minion: SaltMinion,
    private readonly connection: ZmtpConnection,
  ) {
    this.session = {
      id: minion.id,
      publicKey: minion.publicKey,
      role: 'daemon',
      welcome: () => this.attempt(this.getReady()),
      keepWaiting: () => this.end(),
      end: () => this.end(),
      offer: (job) => this.attempt(this.start(job)),
    };
    this.ask = askingAs(parts, this.session);
  }

  begin(grains: RequestOf<'grains'> | undefined): void {
    this.grains = grains;
    this.minion.daemon?.end();
    this.minion.daemon = this;
    const lookMs = Math.max(this.parts.config.settings.gather_job_timeout * 1000, LEAST_LOOK_MS);
    this.timers.push(
      setInterval(() => this.attempt(this.lookForJobs()), timerMs(lookMs)),
      setInterval(() => this.checkPulse(), PING_EVERY_MS),
    );
    this.parts.listener.onProved(this.session);
  }

  /** The minion connects again by itself. */
  end(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    for (const timer of this.timers) clearInterval(timer);
    this.connection.close();
    this.minion.daemon = undefined;
    // A minion that has restarted would run an old publication again, if someone kept it and it could still open it.
    this.minion.replaceKeys();
    this.parts.listener.onEnded(this.session);
  }

  forget(jid: string): void {
    this.running.remove(jid);
  }

  onAnswer(jid: string, answer: Value): void {
    if (jid !== this.open?.jid) return;
    const { askedAt } = this.open;
    this.open = undefined;
    if (!Array.isArray(answer)) return;
    const found = new Set(answer.filter(isMapping).map((job) => job.get('jid')));
    for (const lost of this.running.lostOf(found, askedAt))
      this.attempt(this.ask('return', { jid: lost, result: LOST }));
  }

  private async getReady(): Promise<void> {
    const { id } = this.minion;
    if (this.grains) {
      await this.ask('grains', this.grains).catch((error) => this.parts.faultLog.dropped(id, error));
      this.grains = undefined;
    }
    // One that the minion no longer runs may still have its return on the way.
    const held = await this.parts.claimedBy(id);
    for (const jid of held) this.running.add(jid, performance.now());
    if (!this.hasEnded) await this.ask('ready', { held });
  }

  private async start(job: JobOffer): Promise<void> {
    const { jid } = job;
    // Not while the master is still making its offers.
    await Promise.resolve();
    if (this.hasEnded || !(await this.ask('claim', { jid })).granted) return;
    const objection = job.calls.map(objectionTo).find(Boolean);
    if (objection) {
      await this.ask('return', { jid, result: { value: `ERROR: ${objection}`, retcode: 1 } });
      return;
    }
    this.running.add(jid, performance.now());
    this.minion.workBeganAt = performance.now();
    await this.publish(loadOf(job));
  }

  private async publish(job: LooseRecord): Promise<void> {
    this.connection.publish(this.minion.topic, await this.minion.publication(job));
  }

  private async lookForJobs(): Promise<void> {
    const now = performance.now();
    if (this.running.isEmpty()) this.open = undefined;
    else if (!this.open) {
      const job = question('saltutil.running');
      this.open = { jid: job.jid, askedAt: now };
      await this.publish(job);
    } else if (now - this.open.askedAt > ANSWER_MS) this.end();
  }

  private checkPulse(): void {
    if (this.connection.heardAt < this.pingedAt) this.end();
    else if (this.connection.ping()) this.pingedAt = performance.now();
  }

  /** A session whose work fails is ended, and so made anew. */
  private attempt(work: Promise<unknown>): void {
    work.catch((error) => {
      if (this.hasEnded) return;
      this.parts.faultLog.say(this.minion.id, `Ended the session of ${this.minion.id}`, error);
      this.end();
    });
  }
}
