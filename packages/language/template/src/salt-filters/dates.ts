import { formatTime } from '@saltern/text';
import { isNumeric, repr, toNumber, UserError, type Value } from '@saltern/values';
import { defineFilter, type FilterTable } from '../filter-definition.ts';
import { textOf } from './operands.ts';

const CALENDAR_DATE = /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?)?$/;

/** Seconds since 1970, from such a number, from a local date and time, or now. */
function secondsOf(value: Value): number {
  if (value === null || value === 'now') return Date.now() / 1000;
  if (isNumeric(value)) return toNumber(value);
  const text = textOf(value).trim();
  if (/^-?\d+(?:\.\d*)?$/.test(text)) return Number(text);
  const [, ...parts] = CALENDAR_DATE.exec(text) ?? [];
  const [year = Number.NaN, month = 1, day = 1, hour = 0, minute = 0, second = 0] = parts.map((part) =>
    Number(part ?? 0),
  );
  const time = new Date(year, month - 1, day, hour, minute);
  const exists = time.getMonth() === month - 1 && time.getDate() === day && minute < 60 && second < 60;
  return exists ? time.getTime() / 1000 + second : Number.NaN;
}

const strftime = defineFilter({ format: '%Y-%m-%d' }, (value, { format }) => {
  const seconds = secondsOf(value);
  const time = new Date(Math.floor(seconds) * 1000);
  if (Number.isNaN(time.getTime())) {
    throw new UserError(
      `Unable to parse ${repr(value)}: give seconds since 1970, a date such as 2002-12-25 10:30, or None`,
    );
  }
  return formatTime(time, textOf(format), Math.min(Math.round((seconds - Math.floor(seconds)) * 1e6), 999_999));
});

/**
 * A time is seconds since 1970, `None` for now, or a local time such as `2002-12-25 10:30`. A phrase such as
 * `yesterday` is an error.
 */
export const dateFilters: FilterTable = { strftime, date_format: strftime };
