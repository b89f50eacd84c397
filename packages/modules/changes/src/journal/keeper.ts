import { createHash } from 'node:crypto';
import type { Context } from '@saltern/engine';
import { type FileStatus, type FileWriter, walk } from '@saltern/host';
import { heldSecret } from '@saltern/kit';
import { errorCode, messageOf, UserError } from '@saltern/values';
import { ABSENT, attributesOf, type Depth } from './prints.ts';
import type { Kept } from './records.ts';
import type { RunLog } from './run-log.ts';

/**
 * What is about to happen to a path: it gets other times or attributes, or an owner that costs it its capabilities; it
 * is written to, or something is unpacked over it; or it goes with all that it holds.
 */
export type Fate = 'times' | 'attributes' | 'owner' | 'contents' | 'unpacked' | 'whole';

const losesContents = (fate: Fate): boolean => fate === 'contents' || fate === 'unpacked' || fate === 'whole';

export interface Name {
  /** The real path, and the name by which it is reached without following a link. */
  readonly path: string;
  readonly reach: string;
}

type Holder = ReturnType<RunLog['newHolder']>;

const CHUNK_BYTES = 2 ** 20;
/** What an entry counts for beside its contents. */
const ENTRY_BYTES = 256;

interface Found extends Name {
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
    if ([...(this.#fates.get(path) ?? [])].some(losesContents)) return;
    this.#note({ path, print: ABSENT }, 'whole', 'names');
  }

  keep(names: readonly Name[], fate: Fate): void {
    const tops = names.flatMap(({ path, reach }): Found[] => {
      if (this.#has(path, fate)) return [];
      const status = this.#files.linkStatus(reach);
      if (status === undefined) this.keepAbsence(path);
      return status ? [{ path, reach, relativePath: '', status }] : [];
    });
    if (tops.length === 0) return;
    // A folder after all that it holds, since an undo goes backwards.
    const trees = tops.map((top) => [...(fate === 'whole' ? this.#under(top) : []).reverse(), top]);
    const sizeOf = ({ status }: Found): number =>
      ENTRY_BYTES + (losesContents(fate) && status.kind === 'file' ? status.size : 0);
    if (!this.log.makeRoom(trees.flat().reduce((sum, one) => sum + sizeOf(one), 0)))
      throw new UserError(
        `${tops[0]?.path}${tops[1] ? ' and the others are' : ' is'} larger than what undo_max_mib leaves room for`,
      );
    const holders = fate === 'whole' || fate === 'owner' ? this.#holdAttributes(trees) : undefined;
    for (const one of trees.flat()) this.#keepOne(one, fate, holders?.get(one)?.name);
    // A change of attributes is not synced itself, and neither is what is unpacked.
    if (fate === 'contents' || fate === 'whole') this.log.sync();
  }

  #has(path: string, fate: Fate): boolean {
    const fates = [...(this.#fates.get(path) ?? [])];
    const covers = (kept: Fate): boolean =>
      kept === 'whole' || kept === fate || (fate === 'attributes' && kept !== 'times');
    return fates.some(covers);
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

  /** A folder is copied whole and then taken apart, so that its holder is empty and no name is left in the clear. */
  #holdAttributes(trees: readonly (readonly Found[])[]): Map<Found, Holder> {
    const files = this.#files;
    const held = trees.flat().filter(({ status }) => status.kind === 'file' || status.kind === 'directory');
    const holders = new Map(held.map((one) => [one, this.log.newHolder()]));
    const pathOf = (one: Found): string => (holders.get(one) as Holder).path;
    const tops = held.filter(({ relativePath }) => relativePath === '');
    try {
      files.holdExtendedAttributes(tops.map((top) => ({ holder: pathOf(top), path: top.reach })));
    } catch (error) {
      // As on a file system without ACLs. The contents are still worth keeping.
      this.context.log.warn(`An undo will not bring back the ACL of ${tops[0]?.path}: ${messageOf(error)}`);
      return new Map();
    }
    for (const tree of trees) {
      for (const one of tree.slice(0, -1).filter((entry) => holders.has(entry))) {
        const whole = pathOf(tree.at(-1) as Found);
        try {
          files.beneath(whole, `${whole}/${one.relativePath}`, (pinned) => files.rename(pinned, pathOf(one)));
        } catch (error) {
          if (errorCode(error) !== 'ENOENT') throw error;
        }
      }
    }
    for (const one of held) if (one.status.kind === 'directory') this.#empty(pathOf(one));
    return holders;
  }

  #empty(holder: string): void {
    if (this.#files.linkStatus(holder)?.kind !== 'directory') return;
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
    else if (!losesContents(fate)) this.#note(kept, fate, 'attributes');
    else if (status.kind !== 'file') this.#note(kept, fate, 'contents');
    else {
      const { frames, digest } = this.#copy(reach);
      const now = this.#files.linkStatus(reach);
      // Or whoever owns the folder could have their contents come back under another's owner and mode.
      if (now?.inode !== status.inode || (now.changedMs !== status.changedMs && now.modifiedMs === status.modifiedMs))
        throw new UserError(`${path} was replaced while it was being read`);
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
