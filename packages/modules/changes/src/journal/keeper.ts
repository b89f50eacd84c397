import { createHash } from 'node:crypto';
import type { Context } from '@saltern/engine';
import { type FileStatus, type FileWriter, walk } from '@saltern/host';
import { heldSecret } from '@saltern/kit';
import { errorCode, UserError } from '@saltern/values';
import { ABSENT, attributesOf, type Depth } from './prints.ts';
import type { Kept } from './records.ts';
import type { RunLog } from './run-log.ts';

/** What is about to happen to a path: it gets other times or attributes, is written to, or goes with all it holds. */
export type Fate = 'times' | 'attributes' | 'contents' | 'whole';

const CHUNK_BYTES = 2 ** 20;
/** What an entry counts for beside its contents. */
const ENTRY_BYTES = 256;

interface Found {
  /** Its real path, and the name by which it is reached without following a link. */
  readonly path: string;
  readonly reach: string;
  readonly relativePath: string;
  readonly status: FileStatus;
}

/** Puts what one state is about to change into the journal. */
export class Keeper {
  /** The paths that it has kept, with how closely each is to be compared later. */
  readonly paths = new Map<string, Depth>();
  readonly #fates = new Map<string, Set<Fate>>();
  readonly #files: FileWriter;

  constructor(
    private readonly context: Context,
    private readonly log: RunLog,
    private readonly record: (kept: Kept) => void,
  ) {
    this.#files = context.host.files;
  }

  /** That nothing is at the path need not outlast a power cut: no data goes with it. */
  keepAbsence(path: string): void {
    if (this.#has(path, 'contents')) return;
    this.#note({ path, print: ABSENT }, 'whole', 'names');
  }

  keep(path: string, reach: string, fate: Fate): void {
    if (this.#has(path, fate)) return;
    const status = this.#files.linkStatus(reach);
    if (status === undefined) {
      this.keepAbsence(path);
      return;
    }
    const top = { path, reach, relativePath: '', status };
    // A folder after all that it holds, since an undo goes backwards.
    const all = [...(fate === 'whole' ? this.#under(top) : []).reverse(), top];
    const copies = (one: Found) => fate !== 'times' && fate !== 'attributes' && !this.#has(one.path, 'contents');
    const bytes = all.reduce(
      (sum, one) => sum + ENTRY_BYTES + (copies(one) && one.status.kind === 'file' ? one.status.size : 0),
      0,
    );
    if (!this.log.makeRoom(bytes)) throw new UserError(`${path} is larger than what undo_max_mib leaves room for`);
    const holders = fate === 'whole' ? this.#holdAttributes(top, all) : [];
    all.forEach((one, index) => void this.#keepOne(one, fate, holders[index]));
    this.log.sync();
  }

  #has(path: string, fate: Fate): boolean {
    const fates = this.#fates.get(path);
    return (
      fates !== undefined && (fates.has('whole') || fates.has(fate) || (fate === 'attributes' && fates.has('contents')))
    );
  }

  #note(kept: Kept, fate: Fate, depth: Depth): void {
    this.record(kept);
    this.#fates.set(kept.path, (this.#fates.get(kept.path) ?? new Set<Fate>()).add(fate));
    if ((this.paths.get(kept.path) ?? 'attributes') === 'attributes') this.paths.set(kept.path, depth);
  }

  #under({ path, reach, status }: Found): Found[] {
    if (status.kind !== 'directory') return [];
    const entries = walk(this.#files, reach).filter((entry) => entry.status.kind !== 'socket');
    return entries.map((entry) => ({ ...entry, path: `${path}/${entry.relativePath}`, reach: entry.path }));
  }

  /** One copy for all, which is then taken apart, so that a folder's holder is empty and no name is left in the clear. */
  #holdAttributes(top: Found, all: readonly Found[]): (string | undefined)[] {
    if (top.status.kind !== 'file' && top.status.kind !== 'directory') return [];
    const [files, whole] = [this.#files, this.log.newHolder()];
    files.holdExtendedAttributes(whole.path, top.reach);
    const holders = all.map(({ relativePath, status }) => {
      if (relativePath === '') return whole.name;
      const holder = status.kind === 'file' || status.kind === 'directory' ? this.log.newHolder() : undefined;
      try {
        if (holder)
          files.beneath(whole.path, `${whole.path}/${relativePath}`, (pinned) => files.rename(pinned, holder.path));
      } catch (error) {
        if (errorCode(error) !== 'ENOENT') throw error;
      }
      return holder;
    });
    for (const holder of holders) this.#empty(typeof holder === 'string' ? whole.path : holder?.path);
    return holders.map((holder) => (typeof holder === 'string' ? holder : holder?.name));
  }

  #empty(holder: string | undefined): void {
    if (holder === undefined || this.#files.linkStatus(holder)?.kind !== 'directory') return;
    for (const name of this.#files.list(holder)) this.#files.remove(`${holder}/${name}`);
  }

  #keepOne({ path, reach, status }: Found, fate: Fate, holder?: string): void {
    if (this.#has(path, fate)) return;
    const print = attributesOf(status);
    // Programs such as systemd take a file that is no newer for one that they have read, so a rewritten one stays new.
    const timesMs =
      fate === 'times' || fate === 'whole' ? ([status.accessedMs, status.modifiedMs] as const) : undefined;
    const kept = { path, print, timesMs, holder };
    if (status.kind === 'symlink')
      this.#note({ ...kept, print: { ...print, target: this.#files.linkTarget(reach) } }, fate, 'names');
    else if (fate === 'times' || fate === 'attributes') this.#note(kept, fate, 'attributes');
    else if (status.kind !== 'file') this.#note(kept, fate, 'contents');
    else {
      const { frames, digest } = this.#copy(reach);
      const more = {
        inode: status.links > 1 ? status.inode : undefined,
        isSecret: heldSecret(this.context, path) || undefined,
      };
      this.#note({ ...kept, ...more, frames, print: { ...print, digest } }, fate, 'names');
    }
  }

  #copy(reach: string): { frames: [number, number]; digest: string } {
    const [file, hash, first] = [this.#files.open(reach), createHash('sha256'), this.log.nextFrame];
    try {
      for (let at = 0; at < file.size; at += CHUNK_BYTES) {
        const chunk = file.readAt(at, Math.min(CHUNK_BYTES, file.size - at));
        hash.update(chunk);
        this.log.writeContents(chunk);
      }
    } finally {
      file.close();
    }
    return { frames: [first, this.log.nextFrame - first], digest: hash.digest('hex') };
  }
}
