import { FOREIGN_KEY, foreignSigns, textsIn, unmask } from '@saltern/template';
import { isMapping, listOf, str, UserError, type Value } from '@saltern/values';

/** Arguments that pick minions or keys. */
const SELECTORS = ['tgt', 'match'];
/** What makes a name a glob, a list or a compound target. */
const PATTERN_SIGNS = /[*?[\],()\s]/;
const REGEX_SIGNS = /[|+^$\\{]/;
/** A word such as `G@os:Debian` whose `@` is masked. */
const ENGINE_OF_TARGET = /(^|[\s(])[A-Z].?\ue040/;
/** A word `name=value` whose `=` is masked. */
const KEYWORD_BY_EVENT = /^[\p{L}_][\p{L}\p{N}_.\ue02d-]*\ue03d(?!\ue03d)/u;

const entriesOf = (value: Value): [string, Value][] =>
  isMapping(value) ? Array.from(value, ([key, item]) => [unmask(str(key), 'foreign'), item]) : [];

function refusePattern(name: string, selector: Value, type: string): void {
  const isExact = type === 'list' && Array.isArray(selector);
  for (const text of isExact ? [] : textsIn(selector)) {
    const signs = foreignSigns(text);
    const isCompound = type === 'compound';
    const isRegex = type.includes('pcre') || (isCompound && /[EPJ].?@/.test(text));
    if (
      PATTERN_SIGNS.test(signs) ||
      (isRegex && REGEX_SIGNS.test(signs)) ||
      (isCompound && ENGINE_OF_TARGET.test(text))
    ) {
      throw new UserError(`Text from the event would make a pattern of '${name}'`, {
        hint: 'An event may name minions. Write patterns in the file, and let the event choose among them.',
      });
    }
  }
}

/**
 * Refuses a declaration in which event text is more than a value: where it would widen a target, or name a keyword.
 * `masked` is the declaration's body with the signs that came from the event masked.
 */
export function refuseSteering(name: string, masked: Value): void {
  const given = new Map(listOf(masked).flatMap(entriesOf));
  const lists = [given.get('arg'), given.get('args')].filter((each) => !isMapping(each));
  const words = lists.flatMap(listOf);
  const namesKeyword = (word: Value): boolean =>
    typeof word === 'string'
      ? KEYWORD_BY_EVENT.test(word)
      : isMapping(word) &&
        [...word.keys()].some((key) => str(key).endsWith(FOREIGN_KEY)) &&
        (listOf(given.get('args')).includes(word) || word.has(`__kwarg__${FOREIGN_KEY}`));
  if (words.some(namesKeyword)) {
    throw new UserError('Data from the event would be read as a keyword argument', {
      hint: 'Give it a name under kwarg, or under args.',
    });
  }

  const named = [...given, ...[given.get('kwarg') ?? null, ...listOf(given.get('args'))].flatMap(entriesOf)];
  for (const word of words) {
    const [, key, value = ''] = (typeof word === 'string' && /^(\w+)=(.*)/s.exec(word)) || [];
    if (key) named.push([key, value]);
  }
  const type = str(named.find(([key]) => key === 'tgt_type' || key === 'expr_form')?.[1] ?? 'glob');
  for (const [key, value] of named) {
    const isFunctionsOwn = /^(local|cmd)\./.test(name) && given.get(key) !== value;
    if (SELECTORS.includes(key) && !isFunctionsOwn && !name.endsWith('_dict')) refusePattern(key, value, type);
  }
  if (/^wheel\.key\.(?!gen|\w+_dict)|^runner\.(cache|mine)\./.test(name))
    refusePattern('match', words[0] ?? null, type);
  if (/[\s'"\\=]/.test(foreignSigns(str(given.get('health_check') ?? ''))))
    throw new UserError("Text from the event would add words to 'health_check'");
}
