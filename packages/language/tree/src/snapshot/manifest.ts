import type { BigIntStats } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Kind, Resolved } from '../disk.ts';
import type { Roots } from '../root-folders.ts';

/** A file of which a copy was made has its `sha256`. Of a larger one, only its `stamp` says whether it is the same. */
export interface FileEntry {
  readonly size: number;
  readonly mode: number;
  readonly sha256?: string;
  readonly stamp?: string;
}

/** What a master's disk answered about its roots and pillar files at one moment, by absolute paths. */
export interface Manifest {
  readonly fileRoots: Roots;
  readonly pillarRoots: Roots;
  readonly folders: Map<string, Map<string, Kind>>;
  readonly files: Map<string, FileEntry>;
  readonly links: Map<string, string>;
  readonly resolved: Map<string, Resolved>;
  /** Why a path could not be read, which fails only the jobs that need it. */
  readonly faults: Map<string, string>;
}

/** Without the device, whose number may change with a reboot. */
export const stampOf = ({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string => [ino, size, mtimeNs, ctimeNs].join();

export function packManifest(manifest: Manifest): Buffer {
  const text = JSON.stringify(manifest, (_key, value) => (value instanceof Map ? [...value] : value));
  return gzipSync(text, { level: 1 });
}

export function unpackManifest(packed: Buffer): Manifest {
  const parts: Record<string, [string, never][]> = JSON.parse(gunzipSync(packed).toString());
  const maps = Object.fromEntries(Object.entries(parts).map(([name, entries]) => [name, new Map(entries)]));
  const folders = new Map(parts.folders?.map(([path, children]) => [path, new Map(children)]));
  return { ...maps, folders } as unknown as Manifest;
}
