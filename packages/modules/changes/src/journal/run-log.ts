import { join } from 'node:path';
import type { Context } from '@saltern/engine';
import type { GrowingFile } from '@saltern/host';
import { messageOf, UserError } from '@saltern/values';
import { type Ending, holdersOf, limitBytes, nextRunFile, pathOf, prune, type RunFile, removeRun } from './folder.ts';
import { type FileKey, FrameWriter, KIND, newFileKey } from './frames.ts';
import { type JournalRecord, packRecords, type RunHead } from './records.ts';

/** The journal cannot be written, and nothing more of this run will be. */
export class JournalFault extends UserError {}

/** The file of the present run. It is made when there is first something to say. */
export class RunLog {
  fault?: JournalFault;
  #frames?: FrameWriter;
  #key?: Promise<FileKey>;
  #file?: RunFile;
  #growing?: GrowingFile;
  /** How large this file may grow before older runs have to go. */
  #mostBytes = 0;
  #holders = 0;
  readonly #waiting: JournalRecord[] = [];

  /** `context` has the host that does not remember. `spared` is the number of a run that must not make way. */
  constructor(
    private readonly context: Context,
    private readonly head: RunHead,
    private readonly spared = Infinity,
  ) {}

  get exists(): boolean {
    return this.#file !== undefined || this.#waiting.length > 0;
  }

  /** The index that the next frame will have. */
  get nextFrame(): number {
    return this.#writing((frames) => frames.count);
  }

  /** Before anything is written, since files are changed without a pause. */
  async prepare(): Promise<void> {
    try {
      if (this.context.settings.undo_max_runs === 0) throw new UserError('undo_max_runs is 0');
      this.#key ??= newFileKey(this.context.secrets);
      const key = await this.#key;
      this.#frames ??= new FrameWriter(key);
    } catch (error) {
      this.#giveUp(error);
    }
  }

  write(record: JournalRecord): void {
    this.#waiting.push(record);
    this.flush();
  }

  /** For a record that no change waits for. It shares a frame with the next, as a frame costs more than a small file. */
  add(record: JournalRecord): void {
    if (this.fault) throw this.fault;
    this.#waiting.push(record);
  }

  flush(): void {
    if (this.#waiting.length === 0) return;
    this.#writing((frames, file) => frames.write(file, KIND.record, packRecords(this.#waiting.splice(0))));
  }

  writeContents(bytes: Uint8Array): void {
    this.#writing((frames, file) => frames.write(file, KIND.contents, bytes));
  }

  sync(): void {
    this.#writing((_, file) => file.sync());
  }

  /** Whether this much more fits. Older runs make way, unless it would not fit even then. */
  makeRoom(bytes: number): boolean {
    return this.#writing(({ size }) => {
      if (size + bytes <= this.#mostBytes) return true;
      if (size + bytes > limitBytes(this.context)) return false;
      this.#mostBytes = size + prune(this.context, { extraBytes: bytes, spared: this.#firstSpared });
      return size + bytes <= this.#mostBytes;
    });
  }

  /** A new name and its path, for a holder of extended attributes. */
  newHolder(): { readonly name: string; readonly path: string } {
    const name = String(this.#holders++);
    return this.#writing(() => ({
      name,
      path: join(this.context.host.storage.makeFolder(holdersOf(this.#file as RunFile)), name),
    }));
  }

  /** A later run of the same job opens it again. */
  close(): void {
    if (this.fault || this.#growing === undefined) return;
    this.#writing((_, file) => {
      file.sync();
      this.#rename('done');
      prune(this.context, { spared: (this.#file as RunFile).number });
    });
    this.#release();
  }

  /** For a run that turned out to change nothing. */
  discard(): void {
    this.#release();
    if (this.#file) removeRun(this.context, this.#file);
  }

  get #firstSpared(): number {
    return Math.min(this.spared, this.#file?.number ?? Infinity);
  }

  #writing<T>(work: (frames: FrameWriter, file: GrowingFile) => T): T {
    if (this.fault) throw this.fault;
    try {
      const frames = this.#frames as FrameWriter;
      this.#growing ??= this.#open(frames);
      return work(frames, this.#growing);
    } catch (error) {
      throw this.#giveUp(error);
    }
  }

  #open(frames: FrameWriter): GrowingFile {
    if (this.#file) this.#rename('open');
    this.#mostBytes = frames.size + prune(this.context, { spared: this.#firstSpared });
    this.#file ??= nextRunFile(this.context);
    this.#growing = this.context.host.storage.openToAppend(pathOf(this.#file));
    if (frames.count === 0) frames.write(this.#growing, KIND.record, packRecords([{ run: this.head }]));
    return this.#growing;
  }

  #rename(ending: Ending): void {
    const file = this.#file as RunFile;
    this.context.host.files.rename(pathOf(file), pathOf({ ...file, ending }));
    this.#file = { ...file, ending };
  }

  #release(): void {
    this.#growing?.close();
    this.#growing = undefined;
  }

  #giveUp(cause: unknown): JournalFault {
    this.fault ??= new JournalFault(`The undo journal cannot be written: ${messageOf(cause)}`, { cause });
    try {
      // Or an undo would take the states that it knows for all that the run changed.
      if (this.#growing) this.#rename('partial');
    } catch {
      // It then counts as a run that was killed.
    }
    this.#release();
    return this.fault;
  }
}
