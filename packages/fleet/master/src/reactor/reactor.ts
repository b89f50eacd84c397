import type { BusEvent } from '@saltern/client';
import { pack } from '@saltern/codecs';
import { nextJid } from '@saltern/jobs';
import { compileGlob } from '@saltern/text';
import { describeError } from '@saltern/values';
import PQueue from 'p-queue';
import type { Parts } from '../parts.ts';
import { RenderPool } from '../render/pool.ts';
import { act } from './act.ts';
import { Backlog } from './backlog.ts';
import { EchoWatch } from './echo-watch.ts';
import { descend, type Lineage, newLineage } from './lineage.ts';
import type { RenderedReaction } from './reactions.ts';
import type { ReactorTask } from './task.ts';
import { entryOf, namesItsCause, Tracer } from './tracer.ts';

export type ReactorParts = Parts<
  'config' | 'events' | 'jobs' | 'keys' | 'log' | 'ownCommand' | 'settings' | 'startRun'
>;

/** Where an event came from. */
interface Origin {
  readonly tag: string;
  /** The accepted minion that it names, or nothing. */
  readonly minion: string;
  /** Absent unless a reaction is known to have caused it. */
  readonly lineage?: Lineage;
  /** Its cause cannot be traced. */
  readonly mayBeEcho: boolean;
}

type Waiting = Pick<ReactorTask, 'data' | 'entries'> & { readonly origin: Origin };

/** Strangers can cause these, under any id, so they count against neither a minion's share of the queue nor the master's. */
const TAG_OF_OUTSIDERS = /^salt\/(auth$|netapi\/)/;
const MAX_WAITING_BYTES = 256 * 2 ** 20;
/** Reactions that are being stored at once. They share the store's syncs, and keep their order. */
const STARTING_AT_ONCE = 100;
const REPORT_DROPS_EVERY_MS = 10_000;

/** Takes events in their order, has their files rendered in a process of its own, and starts what those ask for. */
export class Reactor {
  private rules: { fits(tag: string): boolean; files: readonly string[] }[] = [];
  private readonly pool: RenderPool<ReactorTask, RenderedReaction[]>;
  private readonly backlog: Backlog<Waiting>;
  private readonly starting = new PQueue({ concurrency: STARTING_AT_ONCE });
  private readonly tracer = new Tracer();
  private readonly echoes: EchoWatch;
  private isReacting = false;
  private isStopped = false;
  private dropped = 0;
  private dropReport?: NodeJS.Timeout;
  /** While the event that reports a loop is sent: a reaction to that must not begin the loop anew. */
  private reporting?: Lineage;

  constructor(private readonly parts: ReactorParts) {
    const { settings, config } = parts;
    this.reload();
    this.pool = new RenderPool(config, [...parts.ownCommand('orchestration-process'), 'reactions']);
    this.backlog = new Backlog({ count: settings.reactor_worker_hwm, bytes: MAX_WAITING_BYTES });
    this.echoes = new EchoWatch(settings.reactor_max_repeats);
  }

  /** An event that already waits keeps the files that it was taken for. */
  reload(): void {
    this.rules = this.parts.settings.reactor.map(({ tag, files }) => ({ fits: compileGlob(tag), files }));
  }

  take(event: BusEvent): void {
    const { tag } = event;
    const lineage = this.reporting ?? this.tracer.trace(event);
    const entries = this.rules.flatMap(({ fits, files }) => (fits(tag) ? files : []));
    if (entries.length === 0) return;
    const outsider = TAG_OF_OUTSIDERS.exec(tag)?.[0];
    const id = entryOf(event.data, 'id');
    const minion = typeof id === 'string' && this.parts.keys.acceptedKeyOf(id) ? id : '';
    const data = pack(event.data);
    const origin = { tag, minion, lineage, mayBeEcho: !lineage && !namesItsCause(tag) };
    for (const lost of this.backlog.add({ data, entries, origin }, outsider ?? minion, data.length))
      this.drop(lost.origin);
    if (!this.isReacting) void this.workOffBacklog();
  }

  async stop(): Promise<void> {
    const left = this.backlog.size + Number(this.isReacting);
    if (left > 0) this.parts.log.warn(`The reactor stops before it has reacted to ${left} events`);
    this.isStopped = true;
    clearTimeout(this.dropReport);
    this.pool.close();
    this.echoes.stop();
    await this.starting.onIdle();
  }

  private async workOffBacklog(): Promise<void> {
    this.isReacting = true;
    for (let next = this.backlog.next(); next && !this.isStopped; next = this.backlog.next()) {
      const { data, entries, origin } = next;
      try {
        await this.react({ tag: origin.tag, data, entries, jid: nextJid('run') }, origin);
      } catch (error) {
        this.parts.log.error(`Reactor ${entries.join(', ')}, for the event ${origin.tag}: ${describeError(error)}`);
      }
    }
    this.isReacting = false;
  }

  private drop({ tag, minion }: Origin): void {
    const { log } = this.parts;
    this.dropped++;
    if (this.dropReport) return;
    const first = minion ? `${tag} of ${minion}` : tag;
    log.error(`The reactor's queue is full, so it drops events, beginning with ${first}. See reactor_worker_hwm.`);
    this.dropReport = setTimeout(() => {
      log.error(`The reactor has dropped ${this.dropped} events`);
      [this.dropped, this.dropReport] = [0, undefined];
    }, REPORT_DROPS_EVERY_MS);
  }

  private async react(task: ReactorTask, origin: Origin): Promise<void> {
    const from = origin.lineage ?? newLineage();
    const reactions = await this.render(task, from, origin);
    for (const file of new Set(reactions.map((reaction) => reaction.file))) {
      const own = reactions.filter((reaction) => reaction.file === file);
      const admit = (): void => this.admit(own, from, origin);
      if (!origin.mayBeEcho) admit();
      else if (!this.echoes.pass(`${origin.minion} ${file}`, admit)) this.reportLoop(file, origin, from);
    }
    await this.starting.onSizeLessThan(STARTING_AT_ONCE);
  }

  /** A template can call runners, and so make a loop without a single reaction. */
  private async render(task: ReactorTask, from: Lineage, origin: Origin): Promise<RenderedReaction[]> {
    const files = task.entries.join(', ');
    const lineage = descend(from, files, origin.minion, this.parts.settings.reactor_max_repeats);
    if (lineage === 'loop') this.reportLoop(files, origin, from);
    if (typeof lineage === 'string') return [];
    this.tracer.remember(task.jid, lineage);
    return this.pool.render(task).finally(() => this.tracer.forget(task.jid));
  }

  private admit(reactions: readonly RenderedReaction[], from: Lineage, origin: Origin): void {
    const { settings, log } = this.parts;
    const verdicts = new Map<string, ReturnType<typeof descend>>();
    for (const reaction of reactions) {
      const { file, id, name } = reaction;
      let verdict = verdicts.get(name);
      if (verdict === undefined) {
        verdict = descend(from, `${file} ${name}`, origin.minion, settings.reactor_max_repeats);
        verdicts.set(name, verdict);
        if (verdict === 'loop') this.reportLoop(file, origin, from);
      }
      if (typeof verdict === 'string') continue;
      const lineage = verdict;
      const report = (what: string): void => log.error(`Reactor ${file}, for the event ${origin.tag}: '${id}' ${what}`);
      const onAccepted = (jid: string): void => this.tracer.remember(jid, lineage);
      this.starting
        .add(() => act(this.parts, reaction, { onAccepted, report }))
        .catch((error) => report(`was not started: ${describeError(error)}`));
    }
  }

  private reportLoop(file: string, { tag, minion }: Origin, lineage: Lineage): void {
    const { log, events, settings } = this.parts;
    const times = `more than ${settings.reactor_max_repeats} times`;
    log.error(
      `Reactor ${file} is in a loop: it set itself off ${times}, last by the event ${tag}. The loop was stopped.`,
    );
    this.reporting = lineage;
    events.emit('salt/reactor/loop', () => ({ file, last_tag: tag, minion: minion || null }));
    this.reporting = undefined;
  }
}
