import { cpus } from 'node:os';
import { Child, ChildEndedError } from '@saltern/channel';
import type { MasterConfig } from '@saltern/config';
import { type Mapping, messageOf, UserError } from '@saltern/values';
import type { RenderTask, WorkerCalls } from './tasks.ts';

interface Pending<Task, Result> {
  readonly task: Task;
  readonly since: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

interface Worker<Task, Result> {
  readonly child: Child<WorkerCalls<Task, Result>>;
  /** The config that it was started with, which a reload outdates. */
  readonly given: Mapping;
  state: 'starting' | 'idle' | 'busy';
  retirement?: NodeJS.Timeout;
}

const MAX_WAITING_TASKS = 100_000;
const TASK_TIMEOUT_MS = 120_000;
/** A new worker starts with cold caches, so it pays only once tasks have waited this long. */
const GROW_AFTER_MS = 400;
const SPARE_IDLE_MS = 3000;
/** The last worker stays this long, but only on a master that has had to start one again within that time. */
const LAST_IDLE_MS = 600_000;
const LEAVING_MS = 2000;

const faultOf = (error: unknown): UserError =>
  new UserError(`the process that renders on the master ${messageOf(error)}`);

const idleCpuMs = (): number => cpus().reduce((sum, { times }) => sum + times.idle, 0);

/**
 * Renders in child processes, so that neither sign-ins nor returns wait for a template, and one that runs wild can be
 * killed. There are as many as the load calls for, up to `worker_threads`.
 */
export class RenderPool<Task = RenderTask, Result = Uint8Array> {
  private readonly workers = new Set<Worker<Task, Result>>();
  private readonly waiting: Pending<Task, Result>[] = [];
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

  render(task: Task): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.waiting.length >= MAX_WAITING_TASKS) throw new UserError('The master has too many renders waiting');
      this.waiting.push({ task, since: performance.now(), resolve, reject });
      this.dispatch();
    });
  }

  /** `seconds` is what the finished renders took in all, their wait included. */
  figures(): { waiting: number; done: number; seconds: number } {
    return { waiting: this.waiting.length, done: this.done, seconds: this.spentMs / 1000 };
  }

  /** Tasks under way are left unanswered: an error would be taken for the minion's pillar. */
  close(): void {
    this.isClosed = true;
    clearTimeout(this.growth);
    for (const worker of this.workers) this.dismiss(worker);
  }

  private dispatch(): void {
    if (this.isClosed) return;
    for (const worker of this.workers) {
      if (worker.state === 'idle' && worker.given !== this.config.given) this.dismiss(worker);
      else if (worker.state === 'idle' && this.waiting.length > 0)
        void this.assign(worker, this.waiting.shift() as Pending<Task, Result>);
    }
    const [oldest] = this.waiting;
    const isStarting = [...this.workers].some(({ state }) => state === 'starting');
    if (!oldest || isStarting || this.growth || this.workers.size >= this.config.settings.worker_threads) return;
    if (this.workers.size === 0) {
      this.isInDemand = performance.now() - this.lastRetiredAt < LAST_IDLE_MS;
      void this.start();
    } else {
      const before = { done: this.done, idleMs: idleCpuMs() };
      this.growth = setTimeout(() => {
        this.growth = undefined;
        const waitedMs = performance.now() - (this.waiting[0]?.since ?? Infinity);
        // With no processor to spare, another worker helps only if those that there are are stuck.
        const wouldHelp = this.done === before.done || idleCpuMs() - before.idleMs > GROW_AFTER_MS / 4;
        if (waitedMs >= GROW_AFTER_MS && wouldHelp) void this.start();
        else this.dispatch();
      }, GROW_AFTER_MS);
    }
  }

  private async start(): Promise<void> {
    let worker: Worker<Task, Result>;
    try {
      worker = { child: new Child(this.command), given: this.config.given, state: 'starting' };
    } catch (error) {
      if (this.workers.size > 0) return;
      for (const { reject } of this.waiting.splice(0)) reject(faultOf(`could not run: ${messageOf(error)}`));
      return;
    }
    this.workers.add(worker);
    void worker.child.ended.then(() => worker.state === 'idle' && this.dismiss(worker));
    try {
      await worker.child.call('start', [worker.given], { ms: TASK_TIMEOUT_MS });
      this.release(worker);
    } catch (error) {
      // A worker that cannot even start costs a task too, or the pool would try for ever.
      if (!this.isClosed)
        this.waiting
          .shift()
          ?.reject(faultOf(error instanceof ChildEndedError ? error : `could not start: ${messageOf(error)}`));
      this.dismiss(worker);
      this.dispatch();
    }
  }

  private async assign(
    worker: Worker<Task, Result>,
    { task, since, resolve, reject }: Pending<Task, Result>,
  ): Promise<void> {
    clearTimeout(worker.retirement);
    worker.state = 'busy';
    try {
      resolve(await worker.child.call('render', [task], { ms: TASK_TIMEOUT_MS }));
    } catch (error) {
      if (!this.isClosed) reject(error instanceof ChildEndedError ? faultOf(error) : error);
    }
    this.done++;
    this.spentMs += performance.now() - since;
    this.release(worker);
  }

  private release(worker: Worker<Task, Result>): void {
    worker.state = 'idle';
    if (worker.child.isAlive) this.retireWhenIdle(worker, SPARE_IDLE_MS);
    else this.dismiss(worker);
    this.dispatch();
  }

  private retireWhenIdle(worker: Worker<Task, Result>, afterMs: number): void {
    worker.retirement = setTimeout(() => {
      const isLast = this.workers.size === 1;
      if (isLast && this.isInDemand && afterMs !== LAST_IDLE_MS) return this.retireWhenIdle(worker, LAST_IDLE_MS);
      if (isLast) this.lastRetiredAt = performance.now();
      this.dismiss(worker);
    }, afterMs);
  }

  private dismiss(worker: Worker<Task, Result>): void {
    if (!this.workers.delete(worker)) return;
    clearTimeout(worker.retirement);
    if (worker.state === 'idle') worker.child.close(LEAVING_MS);
    else void worker.child.kill();
  }
}
