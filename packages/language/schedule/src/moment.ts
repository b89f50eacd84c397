import { escapeRegex } from '@saltern/text';
import { UserError } from '@saltern/values';

/** A time as people write it in a schedule. It recurs daily, weekly with a `weekday`, or not at all with `epochMs`. */
export type Moment =
  | { readonly epochMs: number }
  | { readonly secondOfDay: number; readonly weekday?: number; readonly epochMs?: undefined };

interface Fields {
  year?: number;
  month?: number;
  day?: number;
  weekday?: number;
  hour?: number;
  minute?: number;
  second?: number;
  half?: string;
  offsetMinutes?: number;
}

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const WEEKDAYS = 'sunday monday tuesday wednesday thursday friday saturday'.split(' ');
const namesIn = (names: string[]): string => names.map((name) => `${name.slice(0, 3)}(?:${name.slice(3)})?`).join('|');
const indexIn = (names: string[], word: string): number => names.findIndex((name) => name.startsWith(word));

const YEAR = String.raw`(?<year>\d{4})`;
const MONTH = String.raw`(?<month>\d\d?)`;
const MONTH_NAME = `(?<month>${namesIn(MONTHS)})`;
const DAY = String.raw`(?<day>\d\d?)`;
const HOUR = String.raw`(?<hour>\d\d?)`;
const HALF = '(?<half>am|pm)';
const ZONE = String.raw`(?<zone>z|utc|gmt|[+-]\d\d:?\d\d)`;

/** Each finds one part of a text, in this order, and all of the text must be found. */
const PARTS = [
  `${YEAR}[-/]${MONTH}[-/]${DAY}t?`,
  `${MONTH}[-/]${DAY}[-/]${YEAR}`,
  String.raw`${HOUR}:(?<minute>\d\d)(?::(?<second>\d\d)(?:\.\d+)?)? ?${HALF}? ?${ZONE}?`,
  `${HOUR} ?${HALF} ?${ZONE}?`,
  `${MONTH_NAME} ${DAY}(?:st|nd|rd|th)?,? +${YEAR}`,
  `${DAY}(?:st|nd|rd|th)? ${MONTH_NAME},? +${YEAR}`,
  `(?<weekday>${namesIn(WEEKDAYS)})`,
];

const DIRECTIVES: Readonly<Record<string, string>> = {
  Y: YEAR,
  y: String.raw`(?<year>\d\d)`,
  m: MONTH,
  b: MONTH_NAME,
  B: MONTH_NAME,
  d: DAY,
  a: `(?:${namesIn(WEEKDAYS)})`,
  A: `(?:${namesIn(WEEKDAYS)})`,
  H: HOUR,
  I: HOUR,
  M: String.raw`(?<minute>\d\d?)`,
  S: String.raw`(?<second>\d\d?)`,
  f: String.raw`\d{1,6}`,
  p: HALF,
  z: ZONE,
  '%': '%',
};

const LONGEST_TEXT = 100;

function fieldsOf(groups: Record<string, string | undefined> = {}): Fields {
  const fields: Fields = {};
  for (const [name, text] of Object.entries(groups)) {
    if (text === undefined) continue;
    if (name === 'half') fields.half = text;
    else if (name === 'weekday') fields.weekday = indexIn(WEEKDAYS, text);
    else if (name === 'month' && /\D/.test(text)) fields.month = indexIn(MONTHS, text) + 1;
    else if (name === 'year') fields.year = Number(text) + (text.length === 2 ? 2000 : 0);
    else if (name === 'zone') {
      const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)/.exec(text) ?? [];
      fields.offsetMinutes = (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
    } else fields[name as 'day'] = Number(text);
  }
  return fields;
}

function momentOf({ year, month = 1, day = 1, minute = 0, second = 0, ...fields }: Fields): Moment | undefined {
  const { half, weekday, offsetMinutes, hour: written = 0 } = fields;
  if (written > (half ? 12 : 23) || minute > 59 || second > 59) return undefined;
  const hour = half ? (written % 12) + (half === 'pm' ? 12 : 0) : written;
  if (year === undefined)
    return offsetMinutes === undefined ? { secondOfDay: hour * 3600 + minute * 60 + second, weekday } : undefined;
  const utc = new Date(Date.UTC(year, month - 1, day, hour, minute, second));
  if (utc.getUTCMonth() !== month - 1 || utc.getUTCDate() !== day) return undefined;
  if (offsetMinutes !== undefined) return { epochMs: utc.getTime() - offsetMinutes * 60_000 };
  return { epochMs: new Date(year, month - 1, day, hour, minute, second).getTime() };
}

/** Reads `5pm`, `Monday 17:00`, `2026-03-07 09:15` and the like, in the machine's time zone unless a date names one. */
export function parseMoment(text: string): Moment {
  let rest = text.slice(0, LONGEST_TEXT).toLowerCase();
  const fields: Fields = {};
  let isTwice = false;
  for (const part of PARTS) {
    const match = new RegExp(part).exec(rest);
    const found = fieldsOf(match?.groups);
    isTwice ||= Object.keys(found).some((name) => name in fields);
    Object.assign(fields, found);
    if (match) rest = rest.replace(match[0], ' ');
  }
  const isWhole = text.length <= LONGEST_TEXT && /^(?:[\s,]|at|on)*$/.test(rest) && Object.keys(fields).length > 0;
  const moment = isWhole && !isTwice ? momentOf(fields) : undefined;
  if (moment) return moment;
  throw new UserError(`'${text}' is not a time such as '5:00pm', 'Monday 17:00' or '2026-03-07 09:15'`);
}

/** Reads a date by a `strptime` format. */
export function parseInstant(text: string, format: string): number {
  const directives = format.match(/%./g) ?? [];
  const unknown = directives.find((directive) => !Object.hasOwn(DIRECTIVES, directive.slice(1)));
  if (unknown) throw new UserError(`'${unknown}' cannot be used in the format '${format}'`);
  const pattern = format.replace(/%(.)|[^%]+/g, (literal, letter?: string) =>
    letter ? (DIRECTIVES[letter] as string) : escapeRegex(literal),
  );
  const names = pattern.match(/\(\?<\w+>/g) ?? [];
  if (new Set(names).size < names.length) throw new UserError(`The format '${format}' gives one field twice`);
  const match = new RegExp(`^${pattern}$`, 'i').exec(text.trim().toLowerCase());
  const epochMs = match ? momentOf(fieldsOf(match.groups))?.epochMs : undefined;
  if (epochMs === undefined) throw new UserError(`'${text}' is not a date in the format '${format}'`);
  return epochMs;
}

/** Its occurrences from a week before the day of `nowMs` to a week after, or from that day on. */
function occurrences(moment: Moment, nowMs: number, firstDay = -7): number[] {
  if (moment.epochMs !== undefined) return [moment.epochMs];
  const now = new Date(nowMs);
  const found: number[] = [];
  for (let offset = firstDay; offset <= 7; offset++) {
    if (moment.weekday !== undefined && (now.getDay() + offset + 7) % 7 !== moment.weekday) continue;
    found.push(new Date(now.getFullYear(), now.getMonth(), now.getDate() + offset, 0, 0, moment.secondOfDay).getTime());
  }
  return found;
}

export const nextAfter = (moment: Moment, nowMs: number): number | undefined =>
  occurrences(moment, nowMs, 0).find((time) => time > nowMs);

export const latestUpTo = (moment: Moment, nowMs: number): number | undefined =>
  occurrences(moment, nowMs).findLast((time) => time <= nowMs);

/** Today's occurrence, past or not; for a weekday, that of today or the days to come. */
export const currentOccurrence = (moment: Moment, nowMs: number): number => occurrences(moment, nowMs, 0)[0] as number;
