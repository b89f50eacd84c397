import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { MinionConfig } from '@saltern/config';

/** At most one for each minion, of those that wait for a job. */
const spares = new WeakMap<MinionConfig, JobWorker>();

/**
 * The daemon's hold on a process that runs jobs, one at a time. Starting it is most of a short job's cost, so one that
 * says that it is fit for more waits a while for the next job. It ends when its channel closes, as at the daemon's end.
 */
export class JobWorker {
  private onEnded?: (how: string) => void;
  private lingering?: NodeJS.Timeout;
  private hasRun = false;

  private constructor(
    private readonly child: ChildProcess,
    readonly pid: number,
    private readonly config: MinionConfig,
  ) {
    // A job that cannot be sent is one whose process has ended, which `exit` tells.
    child.on('error', () => {}).stdin?.on('error', () => {});
    child.on('message', (message) => message === 'spare' && this.linger());
    child.on('exit', (status, signal) => {
      this.withdraw();
      this.onEnded?.(signal ? `was ended by ${signal}` : `exited with status ${status}`);
    });
    child.unref();
    child.channel?.unref();
  }

  static async for(config: MinionConfig, [program = '', ...args]: readonly string[]): Promise<JobWorker> {
    const spare = spares.get(config);
    spare?.withdraw();
    if (spare?.child.connected) return spare;
    const child = spawn(program, args, {
      detached: true,
      stdio: ['pipe', 'ignore', 'inherit', 'ipc'],
      serialization: 'advanced',
    });
    if (child.pid === undefined) throw (await once(child, 'error'))[0];
    return new JobWorker(child, child.pid, config);
  }

  /** Resolves, with how it came about, once the job has ended. */
  run(job: Uint8Array): Promise<string> {
    if (this.hasRun) this.child.send(job);
    else this.child.stdin?.end(job);
    this.hasRun = true;
    return new Promise((resolve) => {
      this.onEnded = resolve;
    });
  }

  kill(): void {
    this.child.kill('SIGKILL');
  }

  private linger(): void {
    this.onEnded?.('left no return');
    if (spares.has(this.config)) this.dismiss();
    else {
      spares.set(this.config, this);
      this.lingering = setTimeout(() => this.dismiss(), this.config.settings.job_process_linger * 1000).unref();
    }
  }

  private dismiss(): void {
    this.withdraw();
    if (this.child.connected) this.child.disconnect();
  }

  private withdraw(): void {
    clearTimeout(this.lingering);
    if (spares.get(this.config) === this) spares.delete(this.config);
  }
}
