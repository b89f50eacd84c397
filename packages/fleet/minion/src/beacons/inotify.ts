import { constants } from 'node:os';
import { getSystemErrorName } from 'node:util';
import { type Child, startPythonHelper } from '@saltern/channel';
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

interface Calls {
  add(watch: number, path: string, mask: number, name: string | null): void;
  remove(watch: number): void;
}

interface Notices {
  ready(watch: number): void;
  refused(watch: number, errno: number): void;
  event(watch: number, mask: number, name: string): void;
  overflow(): void;
}

const { ENOENT, ENOTDIR, ENOSPC } = constants.errno;

/**
 * One of the kernel's event queues, in which the events of all its watches keep their order. Node's `fs.watch` has only
 * two kinds of event and cannot ask for `close_write`, so a small Python makes the system calls.
 */
export class Inotify {
  /** False once it has ended or lost events, after which only a new one knows the folders as they are. */
  isSound = true;
  private readonly faults = new Set<string>();
  private readonly child: Child<Calls, Notices>;
  private readonly watches = new Map<number, FolderWatch>();
  private lastId = 0;

  constructor(python: string) {
    this.child = startPythonHelper<Calls, Notices>(python, script, {
      ready: (id) => this.tell(id, (watch) => watch.onReady?.()),
      event: (id, mask, name) => this.tell(id, (watch) => watch.onEvent(mask, name)),
      refused: (id, errno) => this.tell(id, () => this.noteRefusal(errno)),
      overflow: () => this.fail('Files changed faster than the kernel could tell, and some changes were lost'),
    });
    void this.child.ended.then(({ cause, message }) =>
      this.fail(
        cause
          ? `It needs Python 3, and '${python}' cannot be run (${errorCode(cause)}). Install it, or set python_executable.`
          : `The Python that watches files has ended: ${this.child.lastErrorLine() || `it ${message}`}`,
      ),
    );
  }

  /** Gives the way to stop. A folder that does not exist is no error, and has no events. */
  watch(watch: FolderWatch): () => void {
    const id = ++this.lastId;
    this.watches.set(id, watch);
    this.child.notify('add', [id, watch.path, watch.mask, watch.name ?? null]);
    return () => {
      if (this.watches.delete(id)) this.child.notify('remove', [id]);
    };
  }

  takeFaults(): string[] {
    const faults = [...this.faults];
    this.faults.clear();
    return faults;
  }

  close(): void {
    this.watches.clear();
    void this.child.kill();
  }

  private fail(fault: string): void {
    if (this.isSound) this.faults.add(fault);
    this.isSound = false;
  }

  private tell(id: number, act: (watch: FolderWatch) => void): void {
    const watch = this.watches.get(id);
    try {
      if (watch) act(watch);
    } catch (error) {
      this.faults.add(describeError(error));
    }
  }

  private noteRefusal(errno: number): void {
    if (errno === ENOENT || errno === ENOTDIR) return;
    const cause = errno === ENOSPC ? 'raise the sysctl fs.inotify.max_user_watches' : getSystemErrorName(-errno);
    this.faults.add(`Not every folder can be watched: ${cause}`);
  }
}
