import { createHash } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { makePrivateFolder } from '@saltern/disk';
import type { ReadContext, RunningState } from '@saltern/engine';

export { REDACTED } from '@saltern/engine';

/** A state's context, or a function's. */
type Caller = ReadContext & { readonly state?: RunningState };

/** One empty file for each path, so that processes need no lock to add or drop one. */
function markerOf({ host, settings }: Caller, path: string): string {
  return join(
    settings.cachedir,
    'sealed-files',
    createHash('sha256').update(host.files.realPath(path, 'any')).digest('hex'),
  );
}

/** Whether an earlier state put a sealed value into the file. */
export const heldSecret = (context: Caller, path: string): boolean =>
  context.host.files.status(markerOf(context, path)) !== undefined;

/** Whether the file's diff must be `REDACTED`. Ask after the state has opened all its tokens. */
export const hidesDiff = (context: Caller, path: string): boolean =>
  context.state?.holdsSecret() === true || heldSecret(context, path);

export function markSecret(context: Caller, path: string): void {
  const marker = markerOf(context, path);
  makePrivateFolder(dirname(marker));
  writeFileSync(marker, '', { mode: 0o600 });
}

/** Remembers the path if the state has opened a token. Call it before writing, so that a crash cannot lose it. */
export function rememberSecret(context: Caller, path: string): void {
  if (context.state?.holdsSecret()) markSecret(context, path);
}

/** For when all of the file has been replaced by contents without a token. */
export function forgetSecret(context: Caller, path: string): void {
  rmSync(markerOf(context, path), { force: true });
}
