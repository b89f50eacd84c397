import type { ActiveMount } from './active.ts';

/** Options that the kernel lists whenever they are in force, each with those that undo it. */
const SWITCHES = new Map([
  ['ro', ['rw']],
  ['nosuid', ['suid']],
  ['nodev', ['dev']],
  ['noexec', ['exec']],
  ['noatime', ['relatime', 'atime', 'strictatime']],
  ['nodiratime', ['diratime']],
  ['sync', ['async']],
  ['nosymfollow', ['symfollow']],
]);
const IMPLIED = new Map([
  ['user', ['noexec', 'nosuid', 'nodev']],
  ['users', ['noexec', 'nosuid', 'nodev']],
  ['owner', ['nosuid', 'nodev']],
  ['group', ['nosuid', 'nodev']],
]);
/** What only mount(8), its helpers or the boot read, or matters only while the mount is being made. */
const NOT_IN_FORCE =
  /^(defaults|(no)?(auto|users?|intr)|owner|group|nofail|nobootwait|_netdev|[bf]g|loop|r?bind|[xX]-.*|(comment|retry|cred(entials)?|secret(file)?|pass(word2?)?)=.*)$/s;
/** Their server has a say in the values that are listed. */
const NEGOTIATES = /^(nfs|cifs|smb|ceph|fuse|9p)/;
const UNITS: Record<string, number> = { k: 2 ** 10, m: 2 ** 20, g: 2 ** 30, t: 2 ** 40 };
const PAGE_BYTES = 4096;

export const keyOf = (option: string): string => option.split('=')[0] as string;

const switchOf = (option: string): string | undefined =>
  [...SWITCHES].find(([name, undoers]) => name === option || undoers.includes(option))?.[0];

export const isSwitch = (option: string): boolean => switchOf(option) !== undefined;

/** For each switch that the options mention, the last word on it. */
function switchesIn(options: readonly string[]): Map<string, string> {
  const words = options.flatMap((option) => IMPLIED.get(option) ?? option);
  return new Map(words.flatMap((word) => (isSwitch(word) ? [[switchOf(word) as string, word] as const] : [])));
}

function amountIn(option: string | undefined): number | undefined {
  const [, digits, unit = ''] = /=(\d+)([kmgt]?)$/i.exec(option ?? '') ?? [];
  return digits === undefined ? undefined : Number(digits) * (UNITS[unit.toLowerCase()] ?? 1);
}

/** `undefined` where the list does not tell, since the kernel leaves many options out of it and rewrites others. */
function isInForce(option: string, { fstype, opts }: ActiveMount): boolean | undefined {
  if (opts.includes(option)) return true;
  const [wanted, held] = [amountIn(option), amountIn(opts.find((listed) => keyOf(listed) === keyOf(option)))];
  // tmpfs lists its limits unless they are the defaults, which follow from the machine's memory.
  if (fstype === 'tmpfs' && /^(size|nr_inodes)=/.test(option) && wanted !== undefined && held === undefined)
    return false;
  if (wanted === undefined || held === undefined || NEGOTIATES.test(fstype)) return undefined;
  // tmpfs rounds a size up to whole pages.
  return Math.abs(wanted - held) < (keyOf(option) === 'size' ? PAGE_BYTES : 1);
}

/**
 * The options that are plainly not in force. With `before`, the options that were asked for last time, also those that
 * have come or gone since and may not be. A switch that was never asked for is the machine's own, and stays.
 */
export function staleOptions(wanted: readonly string[], mount: ActiveMount, before = wanted): string[] {
  // An automount point has options of its own until it is first used.
  if (mount.fstype === 'autofs') return [];
  const [now, then] = [switchesIn(wanted), switchesIn(before)];
  const wrong = [...now]
    .filter(([name, word]) => (word === name) !== mount.opts.includes(name))
    .map(([, word]) => word);
  const dropped = [...then].filter(([name, word]) => word === name && !now.has(name) && mount.opts.includes(name));
  const isOther = (option: string): boolean => !isSwitch(option) && !NOT_IN_FORCE.test(option);
  const missing = wanted.filter((option) => isOther(option) && !(isInForce(option, mount) ?? before.includes(option)));
  const gone = before.filter(
    (option) => isOther(option) && !wanted.some((kept) => keyOf(kept) === keyOf(option)) && isInForce(option, mount),
  );
  return [...wrong, ...dropped.map(([name]) => name), ...missing, ...gone];
}

/** Of options that were taken out, the amounts that are still in force. */
export const lingering = (dropped: readonly string[], mount: ActiveMount): string[] =>
  dropped.filter((option) => amountIn(option) !== undefined && isInForce(option, mount));

/** A remount resets some switches that it is not told of and keeps others, so it is told of all that are on. */
export function remountOptions(wanted: readonly string[], mount: ActiveMount, dropped: readonly string[]): string[] {
  const named = switchesIn(wanted);
  const held = [...SWITCHES].filter(([name]) => mount.opts.includes(name) && !named.has(name));
  const resizes = mount.fstype === 'tmpfs' && dropped.some((option) => keyOf(option) === 'size');
  const options = [
    ...(resizes ? ['size=50%'] : []),
    ...held.map(([name, [undoer = '']]) => (dropped.includes(name) ? undoer : name)),
    ...wanted,
  ];
  // The kernel keeps its old way with access times unless it is given one.
  const has = (pattern: RegExp): boolean => options.some((option) => pattern.test(option));
  return has(/^(dir)?atime$/) && !has(/^(no|rel|strict)atime$/) ? [...options, 'relatime'] : options;
}
