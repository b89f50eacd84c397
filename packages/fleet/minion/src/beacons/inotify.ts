import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { getSystemErrorName } from 'node:util';
import { describeError, errorCode } from '@saltern/values';
import script from './inotify.py?raw';

export interface FolderWatch {
  readonly path: string;
  /** The kernel's bits. */
  readonly mask: number;
  /** Only events about this entry. */
  readonly name?: string;
  /** From here on nothing is missed. */
  onReady?(): void;
  onEvent(mask: number, name: string): void;
}

type Message = [kind: 'ready' | 'refused' | 'event' | 'overflow', watch: number, maskOrErrno: number, name: string];

const { ENOENT, ENOTDIR, ENOSPC } = constants.errno;

/**
 * One of the kernel's event queues, in which the events of all its watches keep their order. Node's `fs.watch` has only
 * two kinds of event and cannot ask for `close_write`, so a small Python makes the system calls.
 */
export class Inotify {
  /** False once it has ended or lost events, after which only a new one knows the folders as they are. */
  isSound = true;
  private readonly faults = new Set<string>();
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly watches = new Map<number, FolderWatch>();
  private lastId = 0;

  constructor(python: string) {
    const child = spawn(python, ['-I', '-S', '-c', script]);
    this.child = child;
    let lastWords = '';
    for (const pipe of [child.stdin, child.stdout, child.stderr] as Socket[]) pipe.on('error', () => {}).unref();
    child.unref();
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      lastWords = text.trim().split('\n').at(-1) ?? '';
    });
    let unfinished = '';
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      const lines = (unfinished + text).split('\n');
      unfinished = lines.pop() ?? '';
      for (const line of lines) {
        try {
          this.receive(JSON.parse(line));
        } catch (error) {
          this.faults.add(describeError(error));
        }
      }
    });
    child.on('error', (error) => {
      this.fail(
        `It needs Python 3, and '${python}' cannot be run (${errorCode(error)}). Install it, or set python_executable.`,
      );
    });
    child.on('close', (status, signal) => {
      this.fail(`The Python that watches files has ended: ${lastWords || (signal ?? `status ${status}`)}`);
    });
  }

  /** Gives the way to stop. A folder that does not exist is no error, and has no events. */
  watch(watch: FolderWatch): () => void {
    const id = ++this.lastId;
    this.watches.set(id, watch);
    this.send('add', id, watch.path, watch.mask, watch.name ?? null);
    return () => {
      if (this.watches.delete(id)) this.send('remove', id);
    };
  }

  takeFaults(): string[] {
    const faults = [...this.faults];
    this.faults.clear();
    return faults;
  }

  close(): void {
    this.watches.clear();
    this.child.kill('SIGKILL');
  }

  private fail(fault: string): void {
    if (this.isSound) this.faults.add(fault);
    this.isSound = false;
  }

  private send(...message: unknown[]): void {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  private receive([kind, id, number, name]: Message): void {
    const watch = this.watches.get(id);
    if (kind === 'overflow') this.fail('Files changed faster than the kernel could tell, and some changes were lost');
    else if (kind === 'event') watch?.onEvent(number, name);
    else if (kind === 'ready') watch?.onReady?.();
    else if (watch && number !== ENOENT && number !== ENOTDIR) {
      const cause = number === ENOSPC ? 'raise the sysctl fs.inotify.max_user_watches' : getSystemErrorName(-number);
      this.faults.add(`Not every folder can be watched: ${cause}`);
    }
  }
}
