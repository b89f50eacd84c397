import { join } from 'node:path';
import type { MinionSettings } from '@saltern/config';
import { readIfPresent } from '@saltern/disk';

/** Each lies in the file roots as a folder of that name after an underscore. */
export const OWN_CODE_KINDS = ['modules', 'states', 'grains', 'utils'] as const;

export const OWN_CODE_EXTENSION = /\.([cm]?[jt]s|py)$/;

export type OwnCodeKind = (typeof OWN_CODE_KINDS)[number];

/** A user's file as a sync leaves it: compiled to CommonJS, or Python's text, or else with the reason why it is neither. */
export type SyncedFile = { readonly sha256: string } & (
  | { readonly code: string }
  | { readonly python: string; readonly names: readonly string[] }
  | { readonly fault: string }
);

/** One kind's files by their paths within its folder. */
export interface SyncedCode {
  readonly version: 1;
  readonly files: Readonly<Record<string, SyncedFile>>;
}

/** One file a kind, so that a process never sees half of a sync. Salt's own `extmods` is left alone. */
export const syncedCodePath = (settings: Pick<MinionSettings, 'cachedir'>, kind: OwnCodeKind): string =>
  join(settings.cachedir, 'own-code', `${kind}.json`);

/** A cache that is damaged, or of another version, counts as empty: the next sync replaces it. */
export function readSyncedCode(settings: Pick<MinionSettings, 'cachedir'>, kind: OwnCodeKind): SyncedCode['files'] {
  const stored = readIfPresent(syncedCodePath(settings, kind));
  if (stored === undefined) return {};
  try {
    const { version, files } = JSON.parse(stored.toString()) as SyncedCode;
    return version === 1 ? files : {};
  } catch {
    return {};
  }
}

export const listSyncedCode = (settings: Pick<MinionSettings, 'cachedir'>): Record<string, string[]> =>
  Object.fromEntries(OWN_CODE_KINDS.map((kind) => [kind, Object.keys(readSyncedCode(settings, kind))]));
