import { fail } from '../faults.ts';
import {
  escaped,
  escapeHtml,
  indexOf,
  isIterable,
  itemsOf,
  joinText,
  reprOf,
  stringOf,
  textOf,
} from '../values/conversion.ts';
import { type Item, Markup, truth, typeOf, unmarked } from '../values/item.ts';
import { type BuiltinTable, builtin } from '../values/signature.ts';
import { split } from '../values/text.ts';
import { defined, Undefined } from '../values/undefined.ts';
import { linkUrls } from './urlize.ts';

const ENTITIES = new Map(
  Object.entries({
    amp: '&',
    lt: '<',
    gt: '>',
    quot: '"',
    apos: "'",
    nbsp: '\xa0',
    copy: '©',
    reg: '®',
    laquo: '«',
    raquo: '»',
    ndash: '–',
    mdash: '—',
    hellip: '…',
    euro: '€',
  }),
);

function unescapeHtml(text: string): string {
  return text.replace(/&(?:#(\d{1,7}|x[\da-f]{1,6})|(\w{1,8}));/gi, (whole, number?: string, name = '') => {
    const code = Number(`0${number}`);
    return code <= 0x10ffff ? String.fromCodePoint(code) : (ENTITIES.get(name) ?? whole);
  });
}

/** Without a regular expression, which would take quadratic time on text with many unclosed tags. */
function withoutSpans(text: string, open: string, close: string): string {
  let [kept, from] = ['', 0];
  for (;;) {
    const start = text.indexOf(open, from);
    const end = start < 0 ? -1 : text.indexOf(close, start + open.length);
    if (end < 0) return kept + text.slice(from);
    kept += text.slice(from, start);
    from = end + close.length;
  }
}

const percentEncoded = (item: Item): string =>
  encodeURIComponent(textOf(item).toWellFormed()).replace(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );

function queryPart(entry: Item): string {
  const pair = itemsOf(entry);
  if (pair.length !== 2) fail(`urlencode needs pairs, not ${reprOf(entry)}`);
  return pair.map((part) => percentEncoded(part).replaceAll('%20', '+')).join('=');
}

const escapeOnce = builtin({}, (item) => new Markup(escaped(item)));

export const HTML_FILTERS: BuiltinTable = {
  escape: escapeOnce,
  e: escapeOnce,
  forceescape: builtin({}, (item) => new Markup(escapeHtml(textOf(item)))),
  safe: builtin({}, (item) => new Markup(textOf(item))),
  striptags: builtin({}, (item) =>
    unescapeHtml(split(withoutSpans(withoutSpans(textOf(item), '<!--', '-->'), '<', '>'), null, -1).join(' ')),
  ),
  urlencode: builtin({}, (item) => {
    if (typeof unmarked(item) === 'string' || !isIterable(item)) return percentEncoded(item).replaceAll('%2F', '/');
    return joinText((item instanceof Map ? [...item] : itemsOf(item)).map(queryPart), '&');
  }),
  xmlattr: builtin({ autospace: true }, (dict, { autospace }, { autoescape }) => {
    if (!(dict instanceof Map)) return fail(`'${typeOf(defined(dict))}' object has no attribute 'items'`);
    const attributes = [...dict]
      .filter(([, value]) => value !== null && !(value instanceof Undefined))
      .map(([key, value]) =>
        /[\s/>=]/.test(textOf(key))
          ? fail(`Invalid character in attribute name: ${reprOf(key)}`)
          : `${escaped(key)}="${escaped(value)}"`,
      );
    const text = (truth(autospace) && attributes.length > 0 ? ' ' : '') + joinText(attributes, ' ');
    return autoescape ? new Markup(text) : text;
  }),
  urlize: builtin(
    { trim_url_limit: null, nofollow: false, target: null, rel: null, extra_schemes: null },
    (item, args, { autoescape }) => {
      const relations = new Set([
        ...split(stringOf(args.rel ?? ''), null, -1),
        'noopener',
        ...(truth(args.nofollow) ? ['nofollow'] : []),
      ]);
      const text = linkUrls(escaped(item), {
        attributes: ` rel="${escapeHtml([...relations].sort().join(' '))}"${truth(args.target) ? ` target="${escaped(args.target)}"` : ''}`,
        longestLabel: args.trim_url_limit === null ? Number.POSITIVE_INFINITY : indexOf(args.trim_url_limit),
        schemes: itemsOf(args.extra_schemes ?? []).map(stringOf),
      });
      return autoescape ? new Markup(text) : text;
    },
  ),
};
