import { unpack } from '@saltern/codecs';
import type { FileKind } from '@saltern/host';
import { type Mapping, toPlain, type Value } from '@saltern/values';

// What a run's file says, in the order of writing. These are a stored format: see docs/formats.md.

/** What is at a path. A field that is absent was not looked at. */
export type Print = {
  readonly kind: FileKind | 'absent';
  readonly mode?: number;
  readonly uid?: number;
  readonly gid?: number;
  /** SHA-256, of a file. */
  readonly digest?: string;
  /** Of a symbolic link. */
  readonly target?: string;
  /** What a folder holds. */
  readonly names?: readonly string[];
};

/** What was at a path before a state changed it. */
export type Kept = {
  readonly path: string;
  readonly print: Print;
  /** A file's contents: the index of their first frame, and how many there are. */
  readonly frames?: readonly [first: number, count: number];
  /** When it was read and modified, where those are to be put back. */
  readonly timesMs?: readonly [accessed: number, modified: number];
  /** Of a file with other names, which is written into and not replaced. */
  readonly inode?: number;
  /** The name of the holder of its ACL and extended attributes. */
  readonly holder?: string;
  /** It held a sealed value. */
  readonly isSecret?: boolean;
};

export type RunHead = {
  readonly jid: string;
  readonly timeMs: number;
  readonly user: string;
  readonly fun: string;
  /** The job that it takes back. */
  readonly undoes?: string;
};

/** A state, as far as its undo needs it. */
export type TurnHead = {
  readonly id: string;
  readonly name: string;
  readonly module: string;
  readonly fun: string;
  readonly sls?: string;
  readonly saltenv?: string;
  readonly position: number;
  readonly isHidden: boolean;
  readonly isReaction: boolean;
  /** Its arguments, where a reversal or a command needs them. */
  readonly values?: Buffer;
  readonly secrets?: readonly string[];
  /** Its `undo`. */
  readonly command?: string;
  /** What its reversal read. */
  readonly before?: Buffer;
  /** Its commands change only files that were kept. */
  readonly touchesFiles?: boolean;
  /** Why more than its files cannot be taken back. */
  readonly obstacle?: string;
};

export type Prints = readonly (readonly [path: string, print: Print])[];

export type JournalRecord =
  | { readonly run: RunHead }
  | { readonly turn: number; readonly began: TurnHead }
  | { readonly turn: number; readonly kept: Kept }
  /** Top-level grains as they were and as they are to be, each as a mapping. */
  | { readonly turn: number; readonly grains: readonly [before: Buffer, after: Buffer] }
  /** It has started a command, or done something else that is not a file. */
  | { readonly turn: number; readonly acted: true }
  /** Why not all that it changed could be kept. */
  | { readonly turn: number; readonly lost: string }
  | { readonly turn: number; readonly ended: Prints; readonly changed: boolean; readonly after?: Buffer }
  /** Of an undo: that turn of the other run is taken back. */
  | { readonly undid: number }
  /** What changed again within the run, and what each reversal reads at its end. */
  | {
      readonly end: Prints;
      readonly standings: readonly (readonly [turn: number, standing: Buffer])[];
      readonly isComplete?: boolean;
    };

/** JSON, since msgpack's encoder would cost a first run more than all else here. Bytes are as Node writes a `Buffer`. */
export const packRecords = (records: readonly JournalRecord[]): Buffer => Buffer.from(JSON.stringify(records));

export const unpackRecords = (bytes: Buffer): JournalRecord[] =>
  JSON.parse(bytes.toString(), (_key, value) => (value?.type === 'Buffer' ? Buffer.from(value.data) : value));

/** Users' values are packed apart, so that their mappings keep their keys and their order. */
export const unpackMapping = (bytes: Uint8Array | undefined): Mapping =>
  bytes ? (unpack(bytes) as Mapping) : new Map();

export const unpackStanding = (bytes: Uint8Array): unknown => toPlain(unpack(bytes) as Value);
