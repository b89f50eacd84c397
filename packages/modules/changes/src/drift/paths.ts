import { createHash } from 'node:crypto';
import { dirname, join } from 'node:path';
import { type Context, defineState, REDACTED, type ReadContext, type Step, transparent } from '@saltern/engine';
import { type FileReader, type FileStatus, type FileWriter, isDirectory } from '@saltern/host';
import { arg, formatMode, groupName, heldSecret, OBFUSCATED, userName } from '@saltern/kit';
import { isBinary, LARGEST_DIFFED_BYTES, unifiedDiff } from '@saltern/text';
import { type LooseRecord, messageOf, UserError } from '@saltern/values';
import * as z from 'zod';
import { isTemporary } from '../journal/prints.ts';
import { type Baseline, type Entry, type KeptClaim, LARGEST_KEPT_BYTES, type Left } from './baseline.ts';
import type { Claim } from './claims.ts';
import { stampOf } from './place.ts';

// Claimed paths: how a run left them, how they differ from that, and how they are put back.

export const digestOf = (bytes: Uint8Array): string => createHash('sha256').update(bytes).digest('hex');

const statusOf = (files: FileReader, { path, follows }: Claim): FileStatus | undefined =>
  follows ? files.status(path) : files.linkStatus(path);

const namesIn = (files: FileReader, path: string): string[] => files.list(path).filter((name) => !isTemporary(name));

/** Nothing if the path is not of the claimed kind, or cannot be read. */
export function leftAt(files: FileReader, claim: Claim, baseline: Baseline, before?: Left): Left | undefined {
  const { path, kind, contents } = claim;
  const stamp = stampOf(files, path, contents);
  try {
    const status = statusOf(files, claim);
    if ((status?.kind ?? 'absent') !== kind) return undefined;
    const left = { stamp, mode: status?.mode ?? 0, uid: status?.uid ?? 0, gid: status?.gid ?? 0 };
    if (!contents || status === undefined) return { ...left, isEmpty: status?.size === 0 || undefined };
    if (kind === 'symlink') return { ...left, target: files.linkTarget(path) };
    if (kind === 'directory') return { ...left, names: namesIn(files, path) };
    if (before?.stamp === stamp && before.digest) return { ...left, digest: before.digest };
    const bytes = status.size > LARGEST_KEPT_BYTES ? undefined : files.read(path);
    const digest = bytes ? digestOf(bytes) : files.digest(path, 'sha256');
    if (bytes) baseline.keep(digest, bytes);
    return { ...left, digest };
  } catch {
    return undefined;
  }
}

const ASPECTS = ['contents', 'mode', 'uid', 'gid'] as const;

/** Each state's claims, less all that a later state says too. */
function standingClaims(entries: readonly Entry[]): Map<Entry, KeptClaim[]> {
  const later = new Map<string, Claim>();
  const narrowed = (claim: KeptClaim): KeptClaim[] => {
    const other = later.get(claim.path);
    if (other === undefined) {
      later.set(claim.path, claim);
      return [claim];
    }
    const own = ASPECTS.filter((aspect) => claim[aspect] && !other[aspect] && claim.kind === other.kind);
    later.set(claim.path, { ...other, ...Object.fromEntries(own.map((aspect) => [aspect, true])) });
    return own.length > 0 ? [{ ...claim, ...Object.fromEntries(ASPECTS.map((one) => [one, own.includes(one)])) }] : [];
  };
  // A later claim that rests, as after an undo, gives way; one that is switched off does not.
  const counts = (entry: Entry) => (claim: KeptClaim) => claim.left !== undefined || entry.mode === 'off';
  return new Map(
    entries.toReversed().map((entry) => [entry, entry.claims?.filter(counts(entry)).flatMap(narrowed) ?? []]),
  );
}

interface Mending extends Step {
  readonly claim: Claim;
  readonly left: Left;
  /** Only its owner or mode differs. */
  readonly isIntact?: boolean;
}

function diffOf(context: ReadContext, path: string, size: number, wanted: Buffer | undefined, hidden?: string): string {
  if (heldSecret(context, path)) return REDACTED;
  if (hidden !== undefined) return hidden;
  if (wanted === undefined || size > LARGEST_DIFFED_BYTES) return 'Replace large file';
  const now = context.host.files.readPart(path, size);
  if (isBinary(now) || isBinary(wanted)) return 'Replace binary file';
  return unifiedDiff(now.toString(), wanted.toString()) || 'Replace bytes that are not UTF-8';
}

/** In the words of a preview: what it would take to put the path back. */
function mendingOf(context: ReadContext, claim: Claim, left: Left, baseline: Baseline, hidden?: string): Mending[] {
  const { files, accounts } = context.host;
  const { path, kind, contents } = claim;
  const status = statusOf(files, claim);
  if ((status?.kind ?? 'absent') !== kind) {
    const key = { absent: 'removed', file: 'newfile', symlink: 'new', directory: 'newdirectory' }[kind];
    return [{ claim, left, changes: { [key]: path } }];
  }
  if (status === undefined) return [];
  const changes: Record<string, LooseRecord[string]> = {};
  if (contents && kind === 'symlink' && files.linkTarget(path) !== left.target) changes.target = left.target;
  if (contents && kind === 'directory') {
    const known = new Set(left.names);
    const strays = namesIn(files, path).filter((name) => !known.has(name));
    if (strays.length > 0) changes.removed = strays.map((name) => join(path, name));
  }
  const isUntouched = status.size > LARGEST_KEPT_BYTES && stampOf(files, path, true) === left.stamp;
  if (contents && left.digest && !isUntouched && files.digest(path, 'sha256') !== left.digest)
    changes.diff = diffOf(context, path, status.size, baseline.bytesOf(left.digest), hidden);
  const isIntact = Object.keys(changes).length === 0;
  if (claim.uid && status.uid !== left.uid) changes.user = userName(accounts, left.uid);
  if (claim.gid && status.gid !== left.gid) changes.group = groupName(accounts, left.gid);
  if (claim.mode && status.mode !== left.mode) changes.mode = formatMode(left.mode);
  return Object.keys(changes).length > 0 ? [{ claim, left, changes, isIntact }] : [];
}

function makeParents(files: FileWriter, path: string, { applied }: Baseline): void {
  const missing: string[] = [];
  for (let folder = dirname(path); !isDirectory(files, folder); folder = dirname(folder)) missing.unshift(folder);
  for (const folder of missing) files.makeDirectory(folder, applied.folders.find(([known]) => known === folder)?.[1]);
}

function putBack({ claim, left, isIntact }: Mending, { host: { files } }: Context, baseline: Baseline): void {
  const { path, kind, follows } = claim;
  if (kind === 'absent') {
    files.remove(path);
    return;
  }
  const found = statusOf(files, claim)?.kind;
  if (found === 'directory' && kind !== found) throw new UserError(`A directory is in the way at ${path}`);
  const stated = (aspect: 'mode' | 'uid' | 'gid') => (claim[aspect] || found !== kind ? left[aspect] : undefined);
  const attributes = { mode: stated('mode'), uid: stated('uid'), gid: stated('gid') };
  if (!isIntact) {
    const bytes = left.digest === undefined ? Buffer.alloc(0) : baseline.bytesOf(left.digest);
    if (bytes === undefined) throw new UserError(`${path} is too large to have been kept. Apply its state again`);
    if (kind === 'file' && !left.digest && !left.isEmpty)
      throw new UserError(`${path} is gone, and what it held was not kept. Apply its state again`);
    makeParents(files, path, baseline);
    if (kind === 'symlink') files.makeSymlink(path, left.target ?? '');
    else if (kind === 'file') files[follows && (found ?? kind) === kind ? 'write' : 'replace'](path, bytes, attributes);
    else if (found !== kind) {
      files.remove(path);
      files.makeDirectory(path, attributes);
    } else for (const name of namesIn(files, path)) if (!left.names?.includes(name)) files.remove(join(path, name));
  }
  files[follows ? 'setAttributes' : 'setLinkAttributes'](path, attributes);
}

/** Stands in for the states that claim paths. Its argument `entry` is a place in the baseline. */
export function claimsState(baseline: Baseline) {
  const { entries } = baseline.applied;
  const standing = standingClaims(entries);
  return defineState({
    doc: 'Puts paths back as the run left them.',
    args: z.object({ name: arg.text, entry: arg.integer, show_changes: arg.flag.default(true) }),
    inspect({ entry: index, show_changes }, context): Mending[] {
      const entry = entries[index] as Entry;
      const hidden = context.settings.obfuscate_templates
        ? OBFUSCATED
        : show_changes
          ? undefined
          : '<show_changes=False>';
      return (standing.get(entry) ?? []).flatMap(({ left, ...claim }) => {
        if (left === undefined) return [];
        let mendings: Mending[];
        try {
          mendings = mendingOf(context, claim, left, baseline, hidden);
        } catch (error) {
          // Such as a link that another user has put in its place.
          mendings = [{ claim: { ...claim, follows: false }, left, changes: { unreadable: messageOf(error) } }];
        }
        return entry.fun === 'recurse'
          ? mendings.map((one) => ({ ...one, changes: { [claim.path]: one.changes } }))
          : mendings;
      });
    },
    plan: ({ name }, steps) => ({
      steps,
      would: `${name} would be put back as it was applied`,
      did: steps.length > 0 ? `${name} was put back as it was applied` : `${name} is as it was applied`,
    }),
    apply: transparent((step: Mending, context: Context) => putBack(step, context, baseline)),
  });
}
