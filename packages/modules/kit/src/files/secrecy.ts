import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { ReadContext, RunningState } from '@saltern/engine';
import { isDirectory, walk } from '@saltern/host';
import { isTruthy, lookup } from '@saltern/values';

export const OBFUSCATED = '<Obfuscated Template>';

/** Of a new file that holds a secret, unless its state gives a mode. */
export const PRIVATE_MODE = 0o600;

/** A state's context, or a function's. */
type Caller = ReadContext & { readonly state?: RunningState };

/** The first is the one that lasts. Release 0.1 kept its markers in the cache, from where they are moved. */
function markerFolders({ host: { storage }, settings }: ReadContext): [string, ...string[]] {
  const [lasting, cached] = [join(settings.data_dir, 'sealed-files'), join(settings.cachedir, 'sealed-files')];
  if (lasting === cached || !storage.has(cached)) return [lasting];
  try {
    for (const name of storage.list(cached)) storage.append(join(lasting, name), '');
    storage.remove(cached);
    return [lasting];
  } catch {
    // On a disk that is full or read-only they count where they are.
    return [lasting, cached];
  }
}

/** One empty file for each path, so that processes need no lock to add or drop one. */
const markerName = ({ host }: Caller, path: string): string =>
  createHash('sha256').update(host.files.realPath(path, 'any')).digest('hex');

/** Most machines have no such folder, and are spared the lookup of the path. */
function markersOf(context: Caller, path: string): string[] {
  const folders = context.shared(markerFolders).filter((folder) => context.host.storage.has(folder));
  return folders.map((folder) => join(folder, markerName(context, path)));
}

/** Whether an earlier state put a sealed value into the file. */
export const heldSecret = (context: Caller, path: string): boolean =>
  markersOf(context, path).some((marker) => context.host.storage.has(marker));

const borrowers = new WeakSet<RunningState>();

/** For a state that has a secret without opening its token: from a file that holds one, or from another state. */
export function borrowSecret({ state }: Caller): void {
  if (state) borrowers.add(state);
}

export const handlesSecret = ({ state }: Caller): boolean =>
  state !== undefined && (state.holdsSecret() || borrowers.has(state));

/** Whether the file's diff must be `REDACTED`. Ask after the state has opened all its tokens. */
export const hidesDiff = (context: Caller, path: string): boolean =>
  handlesSecret(context) || heldSecret(context, path);

/** Whether no diff at all may be shown. As in Salt, grains and pillar can ask for it too. */
export async function obfuscatesDiffs(context: ReadContext): Promise<boolean> {
  if (context.settings.obfuscate_templates) return true;
  const sources = [await context.grains(), await context.pillar()];
  return sources.some((data) => isTruthy(lookup(data, 'obfuscate_templates')));
}

export function markSecret(context: Caller, path: string): void {
  if (heldSecret(context, path)) return;
  context.host.storage.append(join(context.shared(markerFolders)[0], markerName(context, path)), '');
}

/** Remembers the path if the state handles a secret. Call it before writing, so that a crash cannot lose it. */
export function rememberSecret(context: Caller, path: string): void {
  if (handlesSecret(context)) markSecret(context, path);
}

/** Before a file or folder is copied or moved: what held a secret does so under its new name too. */
export function passOnSecrets(context: Caller, from: string, to: string): void {
  const { files } = context.host;
  if (!context.shared(markerFolders).some((folder) => context.host.storage.has(folder))) return;
  const inside = isDirectory(files, from) ? walk(files, from).filter(({ status }) => status.kind === 'file') : [];
  for (const end of ['', ...inside.map(({ relativePath }) => `/${relativePath}`)]) {
    if (heldSecret(context, from + end)) markSecret(context, to + end);
  }
}

/** For when all of the file has been replaced by contents without a token. */
export function forgetSecret(context: Caller, path: string): void {
  for (const marker of markersOf(context, path)) context.host.storage.remove(marker);
}
