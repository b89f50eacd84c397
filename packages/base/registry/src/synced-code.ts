import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from '@saltern/disk';
import { borrowedSource } from './borrowed.ts';
import { KINDS, type KindName, objectionTo, SYNCED_KINDS, splitName } from './kinds.ts';
import { type CodeSettings, localFolders, type PythonText, readLocalCode, stampOf } from './local-code.ts';
import { ANY_NAME } from './python-names.ts';
import type { Source } from './source.ts';

interface Cache {
  readonly cachedir: string;
}

export const OWN_CODE_EXTENSION = /\.([cm]?[jt]s|py)$/;

/** A user's file as a sync leaves it: compiled to CommonJS, or Python's text, or else with the reason why it is neither. */
export type SyncedFile = { readonly sha256: string } & OwnFile;

export type OwnFile = { readonly code: string } | PythonText;

/** One kind's files by their paths within its folder. */
export interface SyncedCode {
  readonly version: 1;
  readonly files: Readonly<Record<string, SyncedFile>>;
}

/** One file a kind, so that a process never sees half of a sync. Salt's own `extmods` is left alone. */
export const syncedCodePath = (settings: Cache, kind: KindName): string =>
  join(settings.cachedir, 'own-code', `${kind}.json`);

/** A cache that is damaged, or of another version, counts as empty: the next sync replaces it. */
export function readSyncedCode(settings: Cache, kind: KindName): SyncedCode['files'] {
  const stored = readIfPresent(syncedCodePath(settings, kind));
  if (stored === undefined) return {};
  try {
    const { version, files } = JSON.parse(stored.toString()) as SyncedCode;
    return version === 1 ? files : {};
  } catch {
    return {};
  }
}

/** The synced files of a kind together with those of `extension_modules` and `module_dirs`, less what is forbidden. */
export function readOwnCode(settings: CodeSettings, kind: KindName): [path: string, file: OwnFile][] {
  const { under, over } = localFolders(settings, kind);
  const files = { ...readLocalCode(under), ...readSyncedCode(settings, kind), ...readLocalCode(over) };
  return Object.entries(files).filter(([path]) => objectionTo(kind, path, settings) === undefined);
}

/**
 * Differs after each sync that changed the kind's files, whichever process made it, and when a local folder has gained
 * or lost one. Nothing while there are none.
 */
export function syncedCodeStamp(settings: CodeSettings, kind: KindName): string | undefined {
  const { under, over } = localFolders(settings, kind);
  return stampOf([syncedCodePath(settings, kind), ...under, ...over]) || undefined;
}

/** The kinds of which some file has been synced. */
export function storedKinds({ cachedir }: Cache): KindName[] {
  const folder = join(cachedir, 'own-code');
  const files = existsSync(folder) ? readdirSync(folder) : [];
  return SYNCED_KINDS.filter((kind) => files.includes(`${kind}.json`));
}

export const listSyncedCode = (settings: Cache): Record<string, string[]> =>
  Object.fromEntries(SYNCED_KINDS.map((kind) => [kind, Object.keys(readSyncedCode(settings, kind))]));

/** The files at the top of a folder, without their extensions. A name that starts with `_` is only for imports. */
export const namesOfFiles = (paths: Iterable<string>): string[] =>
  Array.from(paths, (path) => path.replace(OWN_CODE_EXTENSION, '')).filter((name) => /^[^_./][^./]*$/.test(name));

/** The tree's code as a daemon sees it, which runs none: for each name that has a file, a stand-in that has it run elsewhere. */
export function syncedElsewhere<Definition>(
  settings: CodeSettings,
  kind: KindName,
  standIn: (name: string) => Definition,
): Source<Definition> {
  const files = (): string[] =>
    readOwnCode(settings, kind)
      .flatMap(([path, file]) => ('names' in file ? file.names : namesOfFiles([path])))
      .filter((name) => name !== ANY_NAME);
  return {
    names: files,
    find: (name) => (files().includes(KINDS[kind].hasMembers ? splitName(name)[0] : name) ? standIn(name) : undefined),
    borrowed: borrowedSource(settings, kind, standIn),
  };
}
