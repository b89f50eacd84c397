import { arg, argsInOrder, type Step } from '@saltern/kit';
import type * as z from 'zod';
import * as shadow from '../shadow/entry.ts';
import { modifyUser, newUserArgs } from './arguments.ts';
import { formatGecos, GECOS_FIELDS, type UserInfo } from './info.ts';
import { accountNames, sortedNames } from './names.ts';
import { option, toggle } from './tools.ts';

export const HIDDEN_HASH = 'XXX-REDACTED-XXX';

const days = (age: shadow.Age) => arg.integer.optional().describe(shadow.AGES[age].doc);

const PRESENT_ORDER = `name uid gid usergroup groups optional_groups remove_groups home createhome password hash_password
  enforce_password empty_password shell unique system ${GECOS_FIELDS.join(' ')} loginclass date mindays maxdays
  inactdays warndays expire win_homedrive win_profile win_logonscript win_description nologinit allow_uid_change
  allow_gid_change password_lock local`;

export const presentArgs = argsInOrder(PRESENT_ORDER, {
  ...newUserArgs.shape,
  win_homedrive: arg.ignored(),
  win_profile: arg.ignored(),
  win_logonscript: arg.ignored(),
  win_description: arg.ignored(),
  optional_groups: accountNames
    .optional()
    .describe('Further groups, of which those that do not exist are passed over.'),
  remove_groups: arg.flag.default(true).describe('When groups are listed, take the user out of all others.'),
  allow_uid_change: arg.flag.default(false).describe('Let the uid of an existing user change.'),
  allow_gid_change: arg.flag.default(false).describe('Let the primary group of an existing user change.'),
  password: arg.text.optional().describe('The password hash, or with `hash_password` the password.'),
  hash_password: arg.flag
    .default(false)
    .describe(
      '`password` is clear text, to be hashed with SHA-512 crypt. A hash that already fits is kept. Checking ' +
        'another scheme, such as yescrypt, needs `perl` or `python3`.',
    ),
  enforce_password: arg.flag.default(true).describe('Set the password again when the user has another.'),
  empty_password: arg.flag.default(false).describe('Ask for no password at all. This wins over `password`.'),
  password_lock: arg.flag
    .optional()
    .describe('Whether the password is locked. An account that has no password stays locked.'),
  date: days('date'),
  mindays: days('mindays'),
  maxdays: days('maxdays'),
  inactdays: days('inactdays'),
  warndays: days('warndays'),
  expire: days('expire'),
});

export type PresentArgs = z.output<typeof presentArgs>;

export interface UserFacts {
  readonly user?: UserInfo;
  readonly shadow?: shadow.ShadowEntry;
  /** The hash that `password` stands for. */
  readonly hash?: string;
  /** The primary group that is asked for; it has no gid while it does not exist. */
  readonly primary?: { readonly name: string; readonly gid?: number };
  /** The name of the primary group as it is, or as a new user will have it. */
  readonly primaryName?: string;
  /** The groups of /etc/group that list the user. */
  readonly memberships: readonly string[];
  readonly missingGroups: readonly string[];
  /** Those of `optional_groups` that exist. */
  readonly optionalGroups: readonly string[];
  /** The home folder, if it is to be created. */
  readonly missingHome?: string;
  /** What useradd may make for a new user. */
  readonly newPaths: readonly string[];
}

/** How a user differs from the state, by the names and in the order that Salt lists it. */
export interface Drift extends Partial<Record<shadow.Age, number> & Record<(typeof GECOS_FIELDS)[number], string>> {
  uid?: number;
  gid?: number | string;
  groups?: string[];
  home?: string;
  homeDoesNotExist?: string;
  shell?: string;
  passwd?: string;
  empty_password?: true;
  password_lock?: boolean;
}

const ifOther = <T>(wanted: T | undefined, current: T | undefined): T | undefined =>
  wanted === current ? undefined : wanted;

export const listedGroups = (args: PresentArgs, facts: UserFacts): string[] =>
  sortedNames([...(args.groups ?? []), ...facts.optionalGroups]);

function groupDrift(args: PresentArgs, facts: UserFacts, user: UserInfo): string[] | undefined {
  if (args.groups === undefined && facts.optionalGroups.length === 0) return undefined;
  const listed = listedGroups(args, facts);
  const wanted = args.remove_groups ? listed : sortedNames([...listed, ...facts.memberships]);
  // A primary group that is being given up counts only if it lists the user as a member.
  const next = facts.primary?.gid === user.gid ? undefined : facts.primary?.name;
  const held =
    next === undefined
      ? user.groups
      : [next, ...facts.memberships, ...user.groups.filter((group) => group !== facts.primaryName)];
  const isRight =
    wanted.every((group) => held.includes(group)) &&
    facts.memberships.every((group) => wanted.includes(group) || group === (next ?? facts.primaryName));
  return isRight ? undefined : wanted;
}

/** What the password field is to hold, lock and all. */
export function wantedHash(args: PresentArgs, { hash }: UserFacts, current: string): string {
  const isEnforced = args.enforce_password || !shadow.hasPassword(current);
  const chosen = args.empty_password ? '' : ((isEnforced ? hash : undefined) ?? current);
  if (args.password_lock === true && !shadow.isLocked(chosen)) return `!${chosen}`;
  // To unlock an account that has no password would open it to anyone.
  return args.password_lock === false && shadow.hasPassword(chosen) ? shadow.withoutLock(chosen) : chosen;
}

function passwordDrift(args: PresentArgs, facts: UserFacts, current: string): Drift {
  const wanted = wantedHash(args, facts, current);
  if (wanted === current) return {};
  if (args.empty_password) return { empty_password: true };
  const isLockAlone = args.password_lock !== undefined && shadow.withoutLock(wanted) === shadow.withoutLock(current);
  return isLockAlone ? { password_lock: args.password_lock } : { passwd: HIDDEN_HASH };
}

export function driftOf(args: PresentArgs, facts: UserFacts, user: UserInfo): Drift {
  const { primary, shadow: entry } = facts;
  const drift: Drift = {
    uid: ifOther(args.uid, user.uid),
    gid: primary && primary.gid !== user.gid ? primary.name : undefined,
    groups: groupDrift(args, facts, user),
    home: ifOther(args.home || undefined, user.home),
    homeDoesNotExist: facts.missingHome,
    shell: ifOther(args.shell || undefined, user.shell),
    ...passwordDrift(args, facts, entry?.passwd ?? '!'),
  };
  for (const age of shadow.AGE_NAMES) drift[age] = ifOther(args[age], entry?.[shadow.AGES[age].field]);
  for (const field of GECOS_FIELDS) drift[field] = ifOther(args[field], user[field]);
  return Object.fromEntries(Object.entries(drift).filter(([, value]) => value !== undefined));
}

/** The ages come last, since setting a password also sets the day of its last change. */
export function passwordSteps(args: PresentArgs, hash: string | undefined): Step[] {
  const setting = hash === '' ? shadow.deletePassword(args.name) : shadow.setHash(args.name, hash ?? '');
  return [...(hash === undefined ? [] : [setting]), ...shadow.setAges(args.name, args)];
}

export function repairSteps(args: PresentArgs, facts: UserFacts, drift: Drift): Step[] {
  const options = [
    ...option('-u', drift.uid),
    ...toggle('-o', drift.uid !== undefined && !args.unique),
    ...option('-g', drift.gid),
    ...option('-G', drift.groups?.join(',')),
    ...option('-d', drift.home),
    ...option('-s', drift.shell),
    ...(GECOS_FIELDS.some((field) => field in drift) ? ['-c', formatGecos(args, facts.user)] : []),
  ];
  const setsHash = 'passwd' in drift || 'empty_password' in drift;
  const hash = setsHash ? wantedHash(args, facts, facts.shadow?.passwd ?? '!') : undefined;
  return [
    ...(options.length > 0 ? [modifyUser(args.name, options)] : []),
    ...(drift.password_lock === undefined ? [] : [shadow.setLock(args.name, drift.password_lock)]),
    ...(setsHash || shadow.AGE_NAMES.some((age) => age in drift) ? passwordSteps(args, hash) : []),
  ];
}
