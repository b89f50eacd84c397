import { type ChildProcess, spawn } from 'node:child_process';
import { cpus } from 'node:os';
import { pack } from '@saltern/codecs';
import type { MasterConfig } from '@saltern/config';
import { type Loose, messageOf, UserError } from '@saltern/values';
import { killProcessTree } from './process-tree.ts';
import type { RenderTask, WorkerMessage } from './tasks.ts';

interface Pending {
  readonly packed: Uint8Array;
  readonly since: number;
  resolve(result: Uint8Array): void;
  reject(error: Error): void;
}

interface Worker {
  readonly process: ChildProcess;
  isStarted: boolean;
  task?: Pending;
  timer?: NodeJS.Timeout;
}

const MAX_WAITING_TASKS = 100_000;
const TASK_TIMEOUT_MS = 120_000;
/** A new worker starts with cold caches, so it pays only once tasks have waited this long. */
const GROW_AFTER_MS = 400;
const SPARE_IDLE_MS = 3000;
/** The last worker stays this long, but only on a master that has had to start one again within that time. */
const LAST_IDLE_MS = 600_000;
const LEAVING_MS = 2000;

const idleCpuMs = (): number => cpus().reduce((sum, { times }) => sum + times.idle, 0);

/**
 * Renders in child processes, so that neither sign-ins nor returns wait for a template, and one that runs wild can be
 * killed. There are as many as the load calls for, up to `worker_threads`.
 */
export class RenderPool<Task extends Loose = RenderTask> {
  private readonly workers = new Set<Worker>();
  private readonly waiting: Pending[] = [];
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

  /** The packed result. */
  render(task: Task): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      if (this.waiting.length >= MAX_WAITING_TASKS) throw new UserError('The master has too many renders waiting');
      this.waiting.push({ packed: pack(task), since: performance.now(), resolve, reject });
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
      if (worker.isStarted && !worker.task && this.waiting.length > 0)
        this.assign(worker, this.waiting.shift() as Pending);
    }
    const [oldest] = this.waiting;
    const isStarting = [...this.workers].some(({ isStarted }) => !isStarted);
    if (!oldest || isStarting || this.growth || this.workers.size >= this.config.settings.worker_threads) return;
    if (this.workers.size === 0) {
      this.isInDemand = performance.now() - this.lastRetiredAt < LAST_IDLE_MS;
      this.tryToStart();
    } else {
      const before = { done: this.done, idleMs: idleCpuMs() };
      this.growth = setTimeout(() => {
        this.growth = undefined;
        const waitedMs = performance.now() - (this.waiting[0]?.since ?? Infinity);
        // With no processor to spare, another worker helps only if those that there are are stuck.
        const wouldHelp = this.done === before.done || idleCpuMs() - before.idleMs > GROW_AFTER_MS / 4;
        if (waitedMs >= GROW_AFTER_MS && wouldHelp) this.tryToStart();
        else this.dispatch();
      }, GROW_AFTER_MS);
    }
  }

  private tryToStart(): void {
    try {
      this.start();
    } catch (error) {
      if (this.workers.size > 0) return;
      const fault = new UserError(`the process that renders on the master could not run: ${messageOf(error)}`);
      for (const task of this.waiting.splice(0)) task.reject(fault);
    }
  }

  private start(): void {
    const [program = '', ...args] = this.command;
    // In a session of its own, so that Ctrl-C reaches only the master, which then ends it.
    const child = spawn(program, args, {
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
      serialization: 'advanced',
      detached: true,
    });
    const worker: Worker = { process: child, isStarted: false };
    this.workers.add(worker);
    child.on('message', (message: WorkerMessage) => this.receive(worker, message));
    child.on('error', (error) => this.lose(worker, `could not run: ${error.message}`));
    child.on('exit', (status, signal) => this.lose(worker, `ended with ${signal ?? `status ${status}`}`));
    child.send?.(pack(this.config.given));
  }

  private assign(worker: Worker, task: Pending): void {
    clearTimeout(worker.timer);
    worker.task = task;
    worker.timer = setTimeout(
      () => this.lose(worker, `took more than ${TASK_TIMEOUT_MS / 1000} seconds`),
      TASK_TIMEOUT_MS,
    );
    worker.process.send(task.packed);
  }

  private receive(worker: Worker, message: WorkerMessage): void {
    if (!this.workers.has(worker)) return;
    if (message === 'started') worker.isStarted = true;
    else if (message instanceof Uint8Array) worker.task?.resolve(message);
    else worker.task?.reject(new UserError(message.error));
    if (worker.task) {
      this.done++;
      this.spentMs += performance.now() - worker.task.since;
    }
    worker.task = undefined;
    this.retireWhenIdle(worker, SPARE_IDLE_MS);
    this.dispatch();
  }

  private retireWhenIdle(worker: Worker, afterMs: number): void {
    clearTimeout(worker.timer);
    worker.timer = setTimeout(() => {
      const isLast = this.workers.size === 1;
      if (isLast && this.isInDemand && afterMs !== LAST_IDLE_MS) return this.retireWhenIdle(worker, LAST_IDLE_MS);
      if (isLast) this.lastRetiredAt = performance.now();
      this.dismiss(worker);
    }, afterMs);
  }

  private lose(worker: Worker, cause: string): void {
    if (!this.workers.has(worker)) return;
    this.dismiss(worker);
    // A worker that cannot even start costs a task too, or the pool would try for ever.
    const task = worker.isStarted ? worker.task : this.waiting.shift();
    task?.reject(new UserError(`the process that renders on the master ${cause}`));
    this.dispatch();
  }

  private dismiss(worker: Worker): void {
    this.workers.delete(worker);
    clearTimeout(worker.timer);
    const kill = (): void => {
      const { pid, exitCode, signalCode } = worker.process;
      // The id of one that has ended may already be another's.
      if (pid !== undefined && exitCode === null && signalCode === null) killProcessTree(pid);
    };
    if (worker.isStarted && !worker.task && worker.process.connected) {
      // One that ends by itself can leave its code cache.
      worker.process.disconnect();
      setTimeout(kill, LEAVING_MS).unref();
    } else kill();
  }
}
