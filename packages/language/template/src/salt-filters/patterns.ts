import { compileRegex, escapeRegex, matchesGlob, type PyMatch, type PyRegex } from '@saltern/text';
import { equals, isTruthy, str, tuple, unlessUserError, type Value } from '@saltern/values';
import { defineFilter, type FilterTable, REQUIRED } from '../filter-definition.ts';
import { BoundedCache } from '../jinja/bounded-cache.ts';
import { textOf } from './operands.ts';

const FLAGS = { ignorecase: false, multiline: false } as const;
const CACHED_CHARACTERS = 100_000;

/** A loop in a template applies the same few patterns many times. */
const cache = new BoundedCache<PyRegex>(CACHED_CHARACTERS);

function regexOf({ rgx, ignorecase, multiline }: Readonly<Record<'rgx' | 'ignorecase' | 'multiline', Value>>): PyRegex {
  const flags = { ignoreCase: isTruthy(ignorecase), multiline: isTruthy(multiline) };
  const key = `${flags.ignoreCase} ${flags.multiline} ${textOf(rgx)}`;
  return cache.obtain(key, () => compileRegex(textOf(rgx), flags));
}

/** A match without groups gives an empty tuple, as in Salt. */
const groupsOf = (match: PyMatch | undefined): Value => (match ? tuple(match.groups) : null);

/** An entry is the text itself, a glob, or a regular expression for all of it. */
function isListed(text: string, list: Value): boolean {
  return (Array.isArray(list) ? list : [list]).map(str).some((entry) => {
    if (matchesGlob(entry, text)) return true;
    return unlessUserError(() => regexOf({ rgx: entry, ...FLAGS }))?.fullMatch(text) !== undefined;
  });
}

/**
 * Patterns have the syntax of Python 3.11's `re`, here and everywhere else, except for `(?(1)...)` and `\N{NAME}`. A
 * repeat whose rounds may skip a group or match nothing, such as `(a*)*`, is slower, and is refused past about a
 * million rounds.
 *
 * `regex_search` and `regex_match` give the groups. A match without groups is an empty tuple, which is false.
 */
export const patternFilters: FilterTable = {
  regex_search: defineFilter({ rgx: REQUIRED, ...FLAGS }, (text, args) => groupsOf(regexOf(args).search(textOf(text)))),
  regex_match: defineFilter({ rgx: REQUIRED, ...FLAGS }, (text, args) => groupsOf(regexOf(args).match(textOf(text)))),
  regex_replace: defineFilter({ rgx: REQUIRED, val: REQUIRED, ...FLAGS }, (text, args) =>
    regexOf(args).replace(textOf(text), textOf(args.val)),
  ),
  regex_escape: defineFilter({}, (text) => escapeRegex(textOf(text))),
  check_whitelist_blacklist: defineFilter({ whitelist: null, blacklist: null }, (value, { whitelist, blacklist }) => {
    if (isTruthy(blacklist) && isListed(str(value), blacklist)) return false;
    return !isTruthy(whitelist) || isListed(str(value), whitelist);
  }),
};

export const patternTests: FilterTable = {
  match: defineFilter({ rgx: REQUIRED, ...FLAGS }, (text, args) => regexOf(args).match(textOf(text)) !== undefined),
  equalto: defineFilter({ other: REQUIRED }, (value, { other }) => equals(value, other)),
};
