import { call, fields } from '@saltern/bus';
import type { BusEvent, JobUpdate } from '@saltern/client';
import { compileGlob, describeError, type Mapping, pack, str, UserError, unpack, type Value } from '@saltern/data';
import PQueue from 'p-queue';
import * as z from 'zod';
import { trusted } from '../access/asker.ts';
import { jobRequestSchema } from '../jobs/request.ts';
import type { MasterParts } from '../parts.ts';
import { RenderPool } from '../render/pool.ts';
import { nextJid, startRun } from '../runs/start.ts';
import { EchoWatch } from './echo-watch.ts';
import { descend, type Lineage, newLineage } from './lineage.ts';
import { REACTOR_USER, type ReactorTask } from './task.ts';
import { entryOf, namesItsCause, Tracer } from './tracer.ts';

const label = { file: z.string(), id: z.string(), name: z.string() };
const reactionsSchema = z.array(
  z.union([
    fields({ ...label, kind: z.literal('local'), job: z.custom<Mapping>() }),
    fields({ ...label, kind: z.enum(['runner', 'wheel']), call }),
  ]),
);

type Reaction = z.output<typeof reactionsSchema>[number];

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

const MAX_WAITING_BYTES = 256 * 2 ** 20;
/** Reactions that are being stored at once. They share the store's syncs, and keep their order. */
const STARTING_AT_ONCE = 100;
const REPORT_DROPS_EVERY_MS = 10_000;

/** Takes events in their order, has their files rendered in a process of its own, and starts what those ask for. */
export class Reactor {
  private readonly rules: { fits(tag: string): boolean; files: readonly string[] }[];
  private readonly pool: RenderPool<ReactorTask>;
  private readonly rendering = new PQueue({ concurrency: 1 });
  private readonly starting = new PQueue({ concurrency: STARTING_AT_ONCE });
  private readonly tracer = new Tracer();
  private readonly echoes: EchoWatch;
  private waitingBytes = 0;
  private dropped = 0;
  private dropReport?: NodeJS.Timeout;
  /** While the event that reports a loop is sent: a reaction to that must not begin the loop anew. */
  private reporting?: Lineage;

  constructor(private readonly parts: MasterParts) {
    const { settings, config } = parts;
    this.rules = settings.reactor.map(({ tag, files }) => ({ fits: compileGlob(tag), files }));
    this.pool = new RenderPool(config, [...parts.ownCommand('orchestration-process'), 'reactions']);
    this.echoes = new EchoWatch(settings.reactor_max_repeats);
  }

  take(event: BusEvent): void {
    const { tag } = event;
    const lineage = this.reporting ?? this.tracer.trace(event);
    const entries = this.rules.flatMap(({ fits, files }) => (fits(tag) ? files : []));
    if (entries.length === 0) return;
    if (this.rendering.size >= this.parts.settings.reactor_worker_hwm || this.waitingBytes > MAX_WAITING_BYTES) {
      this.drop(tag);
      return;
    }
    const id = entryOf(event.data, 'id');
    const minion = typeof id === 'string' && this.parts.keys.acceptedKeyOf(id) ? id : '';
    const data = pack(event.data);
    const origin = { tag, minion, lineage, mayBeEcho: !lineage && !namesItsCause(tag) };
    this.waitingBytes += data.length;
    this.rendering
      .add(() => this.react({ tag, data, entries, jid: nextJid() }, origin))
      .catch((error) =>
        this.parts.log.error(`Reactor ${entries.join(', ')}, for the event ${tag}: ${describeError(error)}`),
      )
      .finally(() => {
        this.waitingBytes -= data.length;
      });
  }

  async stop(): Promise<void> {
    const left = this.rendering.size + this.rendering.pending;
    if (left > 0) this.parts.log.warn(`The reactor stops before it has reacted to ${left} events`);
    clearTimeout(this.dropReport);
    this.rendering.clear();
    this.pool.close();
    this.echoes.stop();
    await this.starting.onIdle();
  }

  private drop(tag: string): void {
    const { log } = this.parts;
    this.dropped++;
    if (this.dropReport) return;
    log.error(`The reactor's queue is full, so it drops events, beginning with ${tag}. See reactor_worker_hwm.`);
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
      const act = (): void => this.admit(own, from, origin);
      if (!origin.mayBeEcho) act();
      else if (!this.echoes.pass(`${origin.minion} ${file}`, act)) this.reportLoop(file, origin, from);
    }
    await this.starting.onSizeLessThan(STARTING_AT_ONCE);
  }

  /** A template can call runners, and so make a loop without a single reaction. */
  private async render(task: ReactorTask, from: Lineage, origin: Origin): Promise<Reaction[]> {
    const files = task.entries.join(', ');
    const lineage = descend(from, files, origin.minion, this.parts.settings.reactor_max_repeats);
    if (lineage === 'loop') this.reportLoop(files, origin, from);
    if (typeof lineage === 'string') return [];
    this.tracer.remember(task.jid, lineage);
    const packed = await this.pool.render(task).finally(() => this.tracer.forget(task.jid));
    return reactionsSchema.parse(unpack(packed));
  }

  private admit(reactions: readonly Reaction[], from: Lineage, origin: Origin): void {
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
      this.starting
        .add(() => this.start(reaction, lineage, report))
        .catch((error) => report(`was not started: ${describeError(error)}`));
    }
  }

  private async start(reaction: Reaction, lineage: Lineage, report: (what: string) => void): Promise<void> {
    const asker = trusted(REACTOR_USER);
    const onAccepted = (jid: string): void => this.tracer.remember(jid, lineage);
    if (reaction.kind === 'local') {
      const written = new Map<Value, Value>(reaction.job).set('compound', false).set('user', REACTOR_USER);
      const request = jobRequestSchema.safeParse(written);
      if (!request.success)
        throw new UserError(
          request.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '),
        );
      const watcher = (update: JobUpdate): unknown =>
        update.type === 'accepted' && update.jid && onAccepted(update.jid);
      const job = await this.parts.jobs.submit(request.data, asker, watcher);
      if (!job) this.parts.log.warn(`Reactor ${reaction.file}: the target of '${reaction.id}' matches no minion`);
      return;
    }
    const run = await startRun(this.parts, {
      kind: reaction.kind,
      call: reaction.call,
      asker,
      isAsync: true,
      onAccepted,
    });
    void run.finished.then(({ success, error, value }) => {
      if (!success) report(`failed as ${run.jid}${error ? `: ${str(value)}` : ''}`);
    });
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
