const digits = (number: number, count: number): string => String(number).padStart(count, '0');

/** A job id: the UTC time as 20 digits, down to microseconds. Ids sort as their times do. */
export function jidAt(epochMs: number, microseconds = 0): string {
  // `toISOString` would load the tables of time zones, which take an idle minion a megabyte.
  const at = new Date(epochMs);
  const pairs = [at.getUTCMonth() + 1, at.getUTCDate(), at.getUTCHours(), at.getUTCMinutes(), at.getUTCSeconds()];
  const fraction = digits(at.getUTCMilliseconds(), 3) + digits(microseconds, 3);
  return digits(at.getUTCFullYear(), 4) + pairs.map((pair) => digits(pair, 2)).join('') + fraction;
}

/** The time in a job id, or in any id that begins as one does. */
export const msOfJid = (jid: string): number =>
  Date.parse(jid.replace(/^(.{4})(..)(..)(..)(..)(..)(...).*/, '$1-$2-$3T$4:$5:$6.$7Z'));

/**
 * Each kind has its own microseconds of every millisecond, so that ids which different processes make at once differ:
 * `job` for what a master sends to minions, `run` for a call that stays in its daemon, such as a runner's, and `own`
 * for a job that a minion starts by itself.
 */
const MICROSECONDS = { job: [0, 400], run: [400, 500], own: [500, 1000] } as const;
const [FIRST_OWN, OWN_IDS_A_MS] = [MICROSECONDS.own[0], MICROSECONDS.own[1] - MICROSECONDS.own[0]];
/** Shares no factor with the ids of a millisecond, and takes a fleet whose jobs start together far apart. */
const STRIDE = 10_007;

const last = new Map<string, readonly [epochMs: number, microseconds: number]>();

/** An id that is later than all that this process has made of its kind, even if the clock has been set back. */
export function nextJid(kind: keyof typeof MICROSECONDS): string {
  const [first, end] = MICROSECONDS[kind];
  const [lastMs, lastMicroseconds] = last.get(kind) ?? [0, 0];
  const nextMs = Math.max(Date.now(), lastMs + 1);
  let next: readonly [number, number] = [nextMs, first];
  // A master tells one minion's jobs apart by their milliseconds, and a fleet's by chance.
  if (kind === 'own') next = [nextMs, first + Math.floor(Math.random() * OWN_IDS_A_MS)];
  else if (Date.now() <= lastMs && lastMicroseconds + 1 < end) next = [lastMs, lastMicroseconds + 1];
  last.set(kind, next);
  return jidAt(...next);
}

export const isOwnJid = (jid: string): boolean => Number(jid.slice(-3)) >= FIRST_OWN;

/** The fixed sequence of ids that a master tries for a minion's own job, which began at `startMs`. */
export function ownJidCandidate(claimed: string, startMs: number, attempt: number): string {
  const step = Number(claimed.slice(-3)) - FIRST_OWN + attempt * STRIDE;
  return jidAt(startMs + Math.floor(step / OWN_IDS_A_MS), FIRST_OWN + (step % OWN_IDS_A_MS));
}

/** The time in a job id as Salt shows it: `2026, Mar 07 09:15:02.123456`. */
export function timeOfJid(jid: string): string {
  const month = 'JanFebMarAprMayJunJulAugSepOctNovDec'.substring(3 * Number(jid.slice(4, 6)) - 3).slice(0, 3);
  return jid.replace(/^(\d{4})\d\d(\d\d)(\d\d)(\d\d)(\d\d)(\d{6})$/, `$1, ${month} $2 $3:$4:$5.$6`);
}
