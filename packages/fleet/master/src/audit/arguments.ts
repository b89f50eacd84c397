import type { Call } from '@saltern/jobs';
import type { AuditRecord, AuditValue, AuditValues } from '@saltern/overview';
import { textWithoutLogins } from '@saltern/text';
import { isMapping, isNumeric, type Mapping, str, toNumber, type Value } from '@saltern/values';
import { publicCall } from '../private-keys.ts';
import { clipped } from './deed.ts';

// A job's stored call must stay fit to be sent, and so keeps its passwords. A record is kept for long, and loses them.

const HIDDEN = '<redacted>';
const [LONGEST_TEXT, LONGEST_NAME, DEEPEST] = [8192, 256, 8];

export const SECRET_NAME =
  /pass(?!_num|wordless|ive)|pwd|(bind|root)pw|secret|token|credential|private|^signature$|cookie|authorization|(api|access|signing)[_-]?key|^(pillar(_override)?|stdin|env|contents|auth|header(s|_dict|_list))$/i;

/** Each takes a name and then its value. */
const SETS_BY_NAME = /^grains\.(set|setval|append)$/;

/** The master does not know functions' parameters. Of these, only the positions from one to before another are shown. */
const SHOWN_POSITIONS: readonly (readonly [RegExp, from: number, to: number])[] = [
  [/^(file|pillar)_roots\.write$/, 1, 4],
  [/^(secret|hashutil|gpg|x509|random)\.|^shadow\.gen_password$/, 0, 0],
  [
    /^(sdb|vault|shadow|rabbitmq|postgres)\.|^(environ\.setval|mysql\.verify_login|config\.(apply|update_config))$/,
    0,
    1,
  ],
  [SETS_BY_NAME, 0, Infinity],
  [/^(environ\.setenv|file\.apply_template_on_contents)$/, 0, 0],
  [/^(cmd|git|mysql|debconf|webutil|archive|saltcheck)\.|^(apache\.useradd|docker\.(run\w*|retcode|create))$/, 0, 2],
  [/^(state|npm|http)\.|^(cp\.get_(file|dir)|pkg\.(install|purge|remove|upgrade)|plan\.create)$/, 0, 3],
];

/** Any keyword of these may be a secret, but those that only name something. */
const TAKES_SECRETS =
  /^(secret|sdb|vault|environ|debconf|hashutil|gpg|x509)\.|^(config\.(apply|update_config)|(file|pillar)_roots\.write)$/;
const NAMING = /^(fun|function|name|path|uri|key|file_name|package|question|minion_id|saltenv|tgt|tgt_type)$/;

/** Where a call such as `salt.execute` or `schedule.add` has the arguments of the one that it carries. */
const CARRYING = /^(job_)?(kw)?args?$/;

const WORD = String.raw`(?:\\"[^"]*"?|"(?:\\.|[^"])*"?|'[^']*'?|\S+)`;
const SECRET_WORD = '(?:pass(?:word|wd|phrase)?|pwd|(?:bind|root)pw|secret|token|(?:api|access|secret)[_-]?key)';
/** After such a word: the rest of its name, a quote that a shell line may have escaped, and `=`, `:` or `=>`. */
const ASSIGNMENT = String.raw`(?:[_-][\w-]{0,32})?\\?["']?[ \t]{0,32}(?:=>|[=:])[ \t]{0,32}`;
const SECRETS_IN_TEXT = [
  /(\bpillar=|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----).*/gs,
  new RegExp(`(${SECRET_WORD}${ASSIGNMENT})${WORD}`, 'gi'),
  new RegExp(
    String.raw`(--[\w-]{0,20}${SECRET_WORD} +|\b(?:password|identified(?: with \w{1,64})? by) +(?=\\?['"]))${WORD}`,
    'gi',
  ),
  // One of our own API tokens.
  /(saltern_)[\da-f]{64}/g,
  /(\bauthorization: *)[^"'\n]+/gi,
];

export function shownText(text: string, longest = LONGEST_TEXT): string {
  // With some more than is kept, so that the cut does not hide the shape of a secret.
  const start = textWithoutLogins(text.slice(0, longest + 512));
  const shown = SECRETS_IN_TEXT.reduce((left, secret) => left.replace(secret, `$1${HIDDEN}`), start);
  return text.length > longest + 512 ? `${shown.slice(0, longest)}<cut>` : clipped(shown, longest);
}

const positionsOf = (fun: Value | undefined) =>
  typeof fun === 'string' && /^\w{1,64}\.\w{1,64}$/.test(fun)
    ? SHOWN_POSITIONS.find(([fits]) => fits.test(fun))
    : undefined;

const setsSecret = (fun: string, name: Value | undefined): boolean =>
  SETS_BY_NAME.test(fun) && typeof name === 'string' && SECRET_NAME.test(name);

const carriedBy = (keywords: Mapping): string | undefined =>
  ['fun', 'function', 'name'].map((name) => keywords.get(name)).find(positionsOf) as string | undefined;

/** Turns arguments into JSON, until the room for them is used up. */
class Redaction {
  constructor(private room: number) {}

  call({ fun, args, kwargs }: Call): NonNullable<AuditRecord['calls']>[number] {
    const inner = args.slice(0, 3).find(positionsOf) as string | undefined;
    return {
      fun: clipped(fun, LONGEST_NAME),
      arg: this.list(args, positionsOf(fun) ? fun : (carriedBy(kwargs) ?? fun), 0),
      kwarg: this.keywords(kwargs, TAKES_SECRETS.test(fun) ? fun : (inner ?? fun), 0),
    };
  }

  /** After the name of a function come that function's arguments. */
  private list(items: readonly Value[], outer: string, depth: number): AuditValue[] {
    const shown: AuditValue[] = [];
    let [fun, position] = [outer, 0];
    for (const [index, item] of items.entries()) {
      if (this.room <= 0) return [...shown, '<cut>'];
      const [, from = 0, to = Infinity] = positionsOf(fun) ?? [];
      const isShown = position >= from && position < to && !(position === 1 && setsSecret(fun, items[index - 1]));
      const isCarried = fun !== outer;
      // `publish.publish` takes them as one text.
      const given = isCarried && outer.startsWith('publish.') && typeof item === 'string' ? item.split(',', 100) : item;
      shown.push(isShown ? this.value(given, fun, depth, isCarried) : this.hidden(item));
      position++;
      if (!positionsOf(fun) && positionsOf(item)) [fun, position] = [item as string, 0];
    }
    return shown;
  }

  private keywords(given: Mapping, outer: string, depth: number): AuditValues {
    const fun = TAKES_SECRETS.test(outer) ? outer : (carriedBy(given) ?? outer);
    const shown: [string, AuditValue][] = [];
    for (const [key, item] of given) {
      if (this.room <= 0) return Object.fromEntries([...shown, ['<cut>', true]]);
      const name = clipped(str(key), LONGEST_NAME);
      this.room -= name.length;
      const isSecret =
        SECRET_NAME.test(name) ||
        (TAKES_SECRETS.test(fun) && !NAMING.test(name)) ||
        (name === 'val' && setsSecret(fun, given.get('key')));
      const itsFunction = positionsOf(name) ? name : CARRYING.test(name) ? fun : '';
      const isPositional = itsFunction !== '' && !isMapping(item);
      if (isSecret) shown.push([name, this.hidden(item)]);
      else shown.push([name, this.value(isPositional ? [item].flat() : item, itsFunction, depth, true)]);
    }
    return Object.fromEntries(shown);
  }

  private hidden(value: Value): AuditValue {
    this.room -= HIDDEN.length;
    return value === null || typeof value === 'boolean' ? value : HIDDEN;
  }

  private value(value: Value, fun: string, depth: number, areArguments = false): AuditValue {
    this.room -= 8;
    if (value === null || typeof value === 'boolean') return value;
    if (isNumeric(value) && Number.isSafeInteger(Math.trunc(toNumber(value)))) return toNumber(value);
    if (value instanceof Uint8Array) return `<${value.length} bytes>`;
    if (depth > DEEPEST) return '<cut>';
    if (Array.isArray(value)) return this.list(value, areArguments ? fun : '', depth + 1);
    if (isMapping(value)) return this.keywords(value, fun, depth + 1);
    const text = str(value);
    const [, keyword = ''] = /^([\w-]{1,64})=/.exec(text) ?? [];
    const isSecret = keyword !== '' && (SECRET_NAME.test(keyword) || TAKES_SECRETS.test(fun));
    const shown = isSecret ? `${keyword}=${HIDDEN}` : shownText(text, Math.min(LONGEST_TEXT, Math.max(this.room, 0)));
    this.room -= shown.length;
    return shown;
  }
}

/** `room` is about how many characters all their arguments may take. */
export function shownCalls(calls: readonly Call[], room: number): NonNullable<AuditRecord['calls']> {
  const redaction = new Redaction(room);
  return calls.map((call) => redaction.call(publicCall(call)));
}
