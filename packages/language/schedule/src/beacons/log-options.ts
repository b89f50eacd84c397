import { arg, parseOptions, type Warn } from '@saltern/arguments';
import { compileRegex } from '@saltern/text';
import { type Mapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { parseMoment } from '../moment.ts';
import { isWithin } from '../timetable.ts';

interface LogPatterns {
  readonly file: string;
  readonly tags: readonly { readonly tag: string; matches(line: string): boolean }[];
}

export function readLogPatterns(given: Mapping, warn: Warn): LogPatterns {
  const path = arg.text.refine((file) => file.startsWith('/'), 'must be an absolute path');
  const { file, tags } = parseOptions(z.object({ file: path, tags: arg.mapping }), given, warn);
  return {
    file,
    tags: [...tags].map(([tag, own]) => {
      const pattern = compileRegex(parseOptions(z.object({ regex: arg.text }), own, warn).regex);
      return { tag: str(tag), matches: (line) => pattern.match(line) !== undefined };
    }),
  };
}

/** Whether a login at this time is told of. */
type Hours = (nowMs: number) => boolean;

interface LoginRules {
  readonly users: ReadonlyMap<string, Hours>;
  readonly groups: ReadonlyMap<string, Hours>;
  /** For everybody, where no user or group is named. */
  readonly usual: Hours;
  readonly types: { readonly login: number; readonly logout: number };
}

export function readLoginRules(given: Mapping, warn: Warn): LoginRules {
  function hoursOf(own: Value, otherwise: Hours): Hours {
    const { time_range } = parseOptions(z.object({ time_range: arg.mapping.optional() }), own, warn);
    if (!time_range) return otherwise;
    const time = z.string('must be a time as text, in quotes');
    const { start, end } = parseOptions(z.object({ start: time, end: time }), time_range, warn);
    const span = { start: parseMoment(start), end: parseMoment(end), invert: false };
    return (nowMs) => isWithin(span, nowMs);
  }
  const section = arg.mapping.default(new Map());
  const sections = z.object({ users: section, groups: section, defaults: section, ut_type: section });
  const { users, groups, defaults, ut_type } = parseOptions(sections, given, warn);
  const usual = hoursOf(defaults, () => true);
  const byName = (named: Mapping) => new Map([...named].map(([name, own]) => [str(name), hoursOf(own, usual)]));
  const types = z.object({ login: arg.integer.default(7), logout: arg.integer.default(8) });
  return { users: byName(users), groups: byName(groups), usual, types: parseOptions(types, ut_type, warn) };
}

/** For each tag, the fields that an entry of the journal must have. */
export function readJournalMatches(given: Mapping, warn: Warn): [tag: string, fields: [string, string][]][] {
  const each = z.map(arg.text, arg.mapping, 'must map each name to fields of the journal');
  return [...parseOptions(z.object({ services: each }), given, warn).services].map(([tag, fields]) => [
    tag,
    [...fields].map(([field, value]) => {
      if (!/^_?[A-Z][A-Z\d_]*$/.test(str(field)))
        throw new UserError(`'${str(field)}' is not a field of the journal`, { hint: 'They are in capitals.' });
      return [str(field), str(value)];
    }),
  ]);
}
