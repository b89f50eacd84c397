import { arg } from '@saltern/arguments';
import { defineFact, type InspectContext } from '@saltern/engine';
import type { Accounts, FileAttributes, FileKind, FileStatus, ReadOnlyHost } from '@saltern/host';
import { isArithmetic, str } from '@saltern/values';
import * as z from 'zod';

const OCTAL_MODE = /^(0o)?0*[0-7]{1,4}$/;

function asMode(input: unknown): unknown {
  if (typeof input !== 'string' && !isArithmetic(input)) return input;
  const text = str(input)
    .trim()
    .replace(/^(['"])(.*)\1$/, '$2')
    .toLowerCase();
  return OCTAL_MODE.test(text) ? Number.parseInt(text.replace('0o', ''), 8) : text;
}

const NO_MODE = "must be an octal mode, such as '0644'";

/** `644`, `0644` and `'0644'` all become the number 0o644. */
export const modeArg = z.preprocess(asMode, z.number(NO_MODE)).meta({ type: 'file mode' });

/** A mode, or `keep` for that of the source. */
export const modeOrKeepArg = z
  .preprocess(
    asMode,
    z.custom<number | 'keep'>((mode) => mode === 'keep' || typeof mode === 'number', `${NO_MODE}, or keep`),
  )
  .meta({ type: 'file mode or keep' });

export const ownerArgs = {
  user: arg.text.optional().describe('The owner, by name or number.'),
  group: arg.text.optional().describe('The group, by name or number.'),
};

/** These only hold their positions. */
export const windowsArgs = {
  win_owner: arg.ignored(),
  win_perms: arg.ignored(),
  win_deny_perms: arg.ignored(),
  win_inheritance: arg.ignored(true),
};

export const makedirsArg = arg.flag.default(false).describe('Create missing parent folders.');

/** As Salt reports a mode: `0644`. */
export const formatMode = (mode: number): string => mode.toString(8).padStart(4, '0');

/** The mode of the folders made for a file: whoever may do anything with the file may also enter them. */
export function folderModeFor(fileMode: number | undefined): number | undefined {
  if (fileMode === undefined) return undefined;
  return [0o700, 0o070, 0o007].reduce((mode, who) => (mode & who ? mode | (who & 0o111) : mode), fileMode & 0o777);
}

export interface Owner {
  /** As the state gave them. */
  readonly user?: string;
  readonly group?: string;
  readonly uid?: number;
  readonly gid?: number;
  /** Says which of the two does not exist. It suits `Plan.unmet`. */
  readonly missing?: string;
}

const userAccount = defineFact({ read: ({ host }, key: string | number) => host.accounts.user(key) });
const groupAccount = defineFact({ read: ({ host }, key: string | number) => host.accounts.group(key) });

/** For a state that inspects: most files of a run have one of a few owners, and each look at an account touches the disk. */
export const recentAccounts = (context: InspectContext): Accounts => ({
  user: (key) => userAccount(context, key),
  group: (key) => groupAccount(context, key),
});

const asNumber = (text: string): number | undefined => (/^\d+$/.test(text) ? Number(text) : undefined);

/** A number needs no account. An empty name, as a template may leave one, is no name. */
export function findOwner(accounts: Accounts, names: { readonly user?: string; readonly group?: string }): Owner {
  const user = names.user || undefined;
  const group = names.group || undefined;
  const uid = user === undefined ? undefined : (accounts.user(user)?.uid ?? asNumber(user));
  const gid = group === undefined ? undefined : (accounts.group(group)?.gid ?? asNumber(group));
  const noUser = user !== undefined && uid === undefined ? `User ${user} is not available ` : '';
  const noGroup = group !== undefined && gid === undefined ? `Group ${group} is not available` : '';
  return { user, group, uid, gid, missing: noUser + noGroup || undefined };
}

type AttributeChanges = { user?: string | number; group?: string | number; mode?: string };

/** What differs between a file and what is wanted of it, as Salt reports it. */
export function attributeChanges(now: Required<FileAttributes>, owner: Owner, mode?: number): AttributeChanges {
  const changes: AttributeChanges = {};
  if (owner.user !== undefined && owner.uid !== now.uid) changes.user = asNumber(owner.user) ?? owner.user;
  if (owner.group !== undefined && owner.gid !== now.gid) changes.group = asNumber(owner.group) ?? owner.group;
  if (mode !== undefined && mode !== now.mode) changes.mode = formatMode(mode);
  return changes;
}

export const hasChanges = (changes: object): boolean => Object.keys(changes).length > 0;

/** Of a new file for which nothing gives one. */
export const defaultFileMode = (host: ReadOnlyHost): number => 0o666 & ~host.process.umask();

export const userName = (accounts: Accounts, uid: number): string | number => accounts.user(uid)?.name ?? uid;

export const groupName = (accounts: Accounts, gid: number): string | number => accounts.group(gid)?.name ?? gid;

/** For a new file, Salt reports how its owner and mode differ from those of a private file of its own. */
export const asIfNew = ({ process: { uid, gid } }: ReadOnlyHost): Required<FileAttributes> => ({
  uid,
  gid,
  mode: 0o600,
});

const KIND_BITS: Record<FileKind, number> = {
  file: 0o100000,
  directory: 0o040000,
  symlink: 0o120000,
  fifo: 0o010000,
  socket: 0o140000,
  block: 0o060000,
  character: 0o020000,
};

/** As `st_mode` has it. */
export const fullMode = ({ kind, mode }: Pick<FileStatus, 'kind' | 'mode'>): number => KIND_BITS[kind] | mode;
