import { cpus } from 'node:os';
import { Child, ChildEndedError } from '@saltern/channel';
import type { MasterConfig } from '@saltern/config';
import { type Mapping, messageOf, UserError } from '@saltern/values';
import { isComputing } from './computing.ts';
import type { RenderTask, WorkerCalls } from './tasks.ts';
import { type Lane, WaitingTasks } from './waiting-tasks.ts';

interface Pending<Task, Result> {
  readonly task: Task;
  readonly since: number;
  /** Only a task for a minion is ever set aside or begun again. */
  readonly minion?: string;
  lane: Lane;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

interface Worker<Task, Result> {
  readonly child: Child<WorkerCalls<Task, Result>>;
  /** The config that it was started with, which a reload outdates. */
  readonly given: Mapping;
  /** One that is set aside goes on with its task, and no longer counts towards `worker_threads`. */
  state: 'starting' | 'idle' | 'busy' | 'aside';
  pending?: Pending<Task, Result>;
  /** For its retirement while it is idle, and for the looks at it while it is busy. */
  timer?: NodeJS.Timeout;
}

const MAX_WAITING_TASKS = 100_000;
/** Beside what its external sources may take. */
const TASK_TIMEOUT_MS = 120_000;
/** A new worker starts with cold caches, so it pays only once tasks have waited this long. */
const GROW_AFTER_MS = 400;
const SPARE_IDLE_MS = 3000;
/** The last worker stays this long, but only on a master that has had to start one again within that time. */
const LAST_IDLE_MS = 600_000;
const LEAVING_MS = 2000;
/** A task is set aside when two looks in a row find it waiting, or when it has computed for long. */
const [LOOK_EVERY_MS, LONG_COMPUTING_MS] = [250, 10_000];
const ASIDE_FOR_A_THREAD = 3;

const faultOf = (error: unknown): UserError =>
  new UserError(`the process that renders on the master ${messageOf(error)}`);

const idleCpuMs = (): number => cpus().reduce((sum, { times }) => sum + times.idle, 0);

/**
 * Renders in child processes, so that neither sign-ins nor returns wait for a template, and one that runs wild can be
 * killed. There are as many as the load calls for, up to `worker_threads`. Each has one task at a time, so that users'
 * code cannot carry anything from one minion to another, and a deadline ends nobody else's work. A task that waits is set
 * aside with its process. A source that is overdue is abandoned, not interrupted, and its worker ends once it has answered.
 */
export class RenderPool<Task = RenderTask, Result = Uint8Array> {
  private readonly workers = new Set<Worker<Task, Result>>();
  private readonly waiting = new WaitingTasks<Pending<Task, Result>>();
  private readonly slowMinions = new Set<string>();
  private growth?: NodeJS.Timeout;
  private isClosed = false;
  private lastRetiredAt = Number.NEGATIVE_INFINITY;
  private isInDemand = false;
  private done = 0;
  private spentMs = 0;

  constructor(
    private readonly config: MasterConfig,
    /** The command that calls `runRenderWorker`. */
    private readonly command: readonly string[],
  ) {}

  render(task: Task, { minion, isBulk }: { minion?: string; isBulk?: boolean } = {}): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.waiting.size >= MAX_WAITING_TASKS) throw new UserError('The master has too many renders waiting');
      const lane = minion !== undefined && this.slowMinions.has(minion) ? 'slow' : isBulk ? 'bulk' : 'usual';
      this.waiting.add(lane, { task, since: performance.now(), minion, lane, resolve, reject });
      this.dispatch();
    });
  }

  /** `seconds` is what the finished renders took in all, their wait included. */
  figures(): { waiting: number; done: number; seconds: number } {
    return { waiting: this.waiting.size, done: this.done, seconds: this.spentMs / 1000 };
  }

  /** Tasks under way are left unanswered: an error would be taken for the minion's pillar. */
  close(): void {
    this.isClosed = true;
    clearTimeout(this.growth);
    for (const worker of this.workers) this.dismiss(worker);
  }

  private count(test: (worker: Worker<Task, Result>) => boolean): number {
    return [...this.workers].filter(test).length;
  }

  /** How many more may be set aside. A slow minion's task has its place there from its start. */
  private roomAside(): number {
    const taken = this.count(({ state, pending }) => state === 'aside' || pending?.lane === 'slow');
    return ASIDE_FOR_A_THREAD * this.config.settings.worker_threads - taken;
  }

  private mayStartSlow(): boolean {
    const busy = this.count(({ state, pending }) => state === 'busy' && pending?.lane === 'slow');
    return this.roomAside() > 0 && busy < Math.max(this.config.settings.worker_threads - 1, 1);
  }

  private waitedMs(): number {
    return performance.now() - this.waiting.oldestSince(this.mayStartSlow());
  }

  private dispatch(): void {
    if (this.isClosed) return;
    for (const worker of this.workers) {
      if (worker.state === 'idle' && worker.given !== this.config.given) this.dismiss(worker);
      else if (worker.state === 'idle') {
        const pending = this.waiting.take(this.mayStartSlow());
        if (pending) void this.assign(worker, pending);
      }
    }
    const counted = this.count(({ state }) => state !== 'aside');
    if (this.waitedMs() < 0 || counted >= this.config.settings.worker_threads) return;
    if (counted === 0) {
      if (this.workers.size === 0) this.isInDemand = performance.now() - this.lastRetiredAt < LAST_IDLE_MS;
      void this.start();
    } else if (!this.growth && this.count(({ state }) => state === 'starting') === 0) this.growLater();
  }

  private growLater(): void {
    const before = { done: this.done, idleMs: idleCpuMs() };
    this.growth = setTimeout(() => {
      this.growth = undefined;
      // With no processor to spare, another worker helps only if those that there are are stuck.
      const wouldHelp = this.done === before.done || idleCpuMs() - before.idleMs > GROW_AFTER_MS / 4;
      const room = this.config.settings.worker_threads - this.count(({ state }) => state !== 'aside');
      if (this.waitedMs() < GROW_AFTER_MS || !wouldHelp || room <= 0) this.dispatch();
      else void this.start();
    }, GROW_AFTER_MS);
  }

  private async start(): Promise<void> {
    let worker: Worker<Task, Result>;
    try {
      worker = { child: new Child(this.command), given: this.config.given, state: 'starting' };
    } catch (error) {
      if (this.workers.size > 0) return;
      while (this.waiting.size > 0) this.waiting.take(true)?.reject(faultOf(`could not run: ${messageOf(error)}`));
      return;
    }
    this.workers.add(worker);
    void worker.child.ended.then(() => worker.state === 'idle' && this.dismiss(worker));
    try {
      await worker.child.call('start', [worker.given], { ms: TASK_TIMEOUT_MS });
      this.release(worker);
    } catch (error) {
      // A worker that cannot even start costs a task too, or the pool would try for ever.
      const fault = faultOf(error instanceof ChildEndedError ? error : `could not start: ${messageOf(error)}`);
      if (!this.isClosed) this.waiting.take(true)?.reject(fault);
      this.dismiss(worker);
      this.dispatch();
    }
  }

  private async assign(worker: Worker<Task, Result>, pending: Pending<Task, Result>): Promise<void> {
    const { task, since, minion, resolve, reject } = pending;
    const { ext_pillar, ext_pillar_timeout } = this.config.settings;
    const [began, sourceMs] = [performance.now(), ext_pillar_timeout * 1000];
    const sources = ext_pillar.reduce((sum, { size }) => sum + size, 0);
    clearTimeout(worker.timer);
    Object.assign(worker, { state: 'busy', pending });
    if (minion !== undefined) {
      this.slowMinions.delete(minion);
      this.watch(worker, minion, began);
    }
    try {
      const ms = TASK_TIMEOUT_MS + (minion === undefined ? 0 : sources * sourceMs);
      resolve(await worker.child.call('render', [task], { ms }));
    } catch (error) {
      // The pool has closed, or has put the task back.
      if (!this.workers.has(worker)) return;
      reject(error instanceof ChildEndedError ? faultOf(error) : error);
    }
    this.done++;
    this.spentMs += performance.now() - since;
    // A source that was given up may still be at work in it.
    if (minion !== undefined && performance.now() - began >= sourceMs) this.dismiss(worker);
    this.release(worker);
  }

  /** Makes room for the others once a task turns out to be slow. */
  private watch(worker: Worker<Task, Result>, minion: string, began: number): void {
    let quietLooks = 0;
    worker.timer = setInterval(() => {
      const pending = worker.pending as Pending<Task, Result>;
      quietLooks = isComputing(worker.child.process.pid) ? 0 : quietLooks + 1;
      const isWaiting = quietLooks >= 2;
      if (!isWaiting && performance.now() - began < LONG_COMPUTING_MS) return;
      this.slowMinions.add(minion);
      // Many that compute would only take the processors from each other.
      const mayCompute = this.count(({ state }) => state === 'aside') < this.config.settings.worker_threads;
      if (!isWaiting && !mayCompute) return;
      const isInTheWay = this.waiting.oldestSince(false) < Infinity;
      if (pending.lane === 'slow' || this.roomAside() > 0) {
        clearInterval(worker.timer);
        worker.state = 'aside';
      } else if (isInTheWay) {
        this.dismiss(worker);
        pending.lane = 'slow';
        this.waiting.add('slow', pending);
      } else return;
      if (isInTheWay) void this.start();
      else this.dispatch();
    }, LOOK_EVERY_MS);
  }

  private release(worker: Worker<Task, Result>): void {
    clearTimeout(worker.timer);
    Object.assign(worker, { state: 'idle', pending: undefined });
    const isOneTooMany = this.count(({ state }) => state !== 'aside') > this.config.settings.worker_threads;
    if (worker.child.isAlive && !isOneTooMany) this.retireWhenIdle(worker, SPARE_IDLE_MS);
    else this.dismiss(worker);
    this.dispatch();
  }

  private retireWhenIdle(worker: Worker<Task, Result>, afterMs: number): void {
    worker.timer = setTimeout(() => {
      const isLast = this.workers.size === 1;
      if (isLast && this.isInDemand && afterMs !== LAST_IDLE_MS) return this.retireWhenIdle(worker, LAST_IDLE_MS);
      if (isLast) this.lastRetiredAt = performance.now();
      this.dismiss(worker);
    }, afterMs);
  }

  private dismiss(worker: Worker<Task, Result>): void {
    if (!this.workers.delete(worker)) return;
    clearTimeout(worker.timer);
    if (worker.state === 'idle') worker.child.close(LEAVING_MS);
    else void worker.child.kill();
  }
}
