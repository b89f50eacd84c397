import { DAY_MS } from '@saltern/values';

const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const MONTHS = 'January February March April May June July August September October November December'.split(' ');

const SHORTHANDS: Readonly<Record<string, string>> = {
  c: '%a %b %e %H:%M:%S %Y',
  D: '%m/%d/%y',
  F: '%Y-%m-%d',
  h: '%b',
  r: '%I:%M:%S %p',
  R: '%H:%M',
  T: '%H:%M:%S',
  x: '%m/%d/%y',
  X: '%H:%M:%S',
};

/** Text, or a number with its width and its padding. */
type Field = string | readonly [number: number, width: number, padding?: string];

const dayOfYear = (day: Date): number => Math.floor((day.getTime() - Date.UTC(day.getUTCFullYear(), 0, 1)) / DAY_MS);

function fieldsOf(time: Date, microseconds: number): Readonly<Record<string, Field>> {
  const [year, month, date, weekday, hour] = [
    time.getFullYear(),
    time.getMonth(),
    time.getDate(),
    time.getDay(),
    time.getHours(),
  ];
  const sinceMonday = (weekday + 6) % 7;
  const day = dayOfYear(new Date(Date.UTC(year, month, date)));
  // An ISO week belongs to the year of its Thursday.
  const thursday = new Date(Date.UTC(year, month, date + 3 - sinceMonday));
  const [dayName, monthName] = [DAYS[weekday] as string, MONTHS[month] as string];
  return {
    ...{ a: dayName.slice(0, 3), A: dayName, b: monthName.slice(0, 3), B: monthName },
    ...{ Y: [year, 1], y: [year % 100, 2], C: [Math.floor(year / 100), 2], m: [month + 1, 2] },
    ...{ d: [date, 2], e: [date, 2, ' '], j: [day + 1, 3], u: [sinceMonday + 1, 1], w: [weekday, 1] },
    ...{ U: [Math.floor((day + 7 - weekday) / 7), 2], W: [Math.floor((day + 7 - sinceMonday) / 7), 2] },
    ...{ G: [thursday.getUTCFullYear(), 1], g: [thursday.getUTCFullYear() % 100, 2] },
    V: [Math.floor(dayOfYear(thursday) / 7) + 1, 2],
    ...{ H: [hour, 2], k: [hour, 2, ' '], I: [hour % 12 || 12, 2], l: [hour % 12 || 12, 2, ' '] },
    ...{ p: hour < 12 ? 'AM' : 'PM', P: hour < 12 ? 'am' : 'pm', M: [time.getMinutes(), 2], S: [time.getSeconds(), 2] },
    ...{ f: [microseconds, 6], s: [Math.floor(time.getTime() / 1000), 1] },
    ...{ z: '', Z: '', n: '\n', t: '\t', '%': '%' },
  };
}

/** `strftime` in the C locale, for local time. As for Python's times without a zone, `%z` and `%Z` are empty. */
export function formatTime(time: Date, format: string, microseconds = time.getMilliseconds() * 1000): string {
  const fields = fieldsOf(time, microseconds);
  const expand = (directives: string): string =>
    directives.replace(/%([-_0^]?)([A-Za-z%])/g, (directive, flag: string, letter: string) => {
      const shorthand = SHORTHANDS[letter];
      const field = shorthand ? expand(shorthand) : (fields[letter] ?? directive);
      if (typeof field === 'string') return flag === '^' ? field.toUpperCase() : field;
      const [number, width, padding = '0'] = field;
      return String(number).padStart(flag === '-' ? 0 : width, flag === '_' ? ' ' : flag === '0' ? '0' : padding);
    });
  return expand(format);
}
