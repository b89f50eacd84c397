import { type Subject, wordAround } from './subject.ts';
import type { Tag } from './tags.ts';

/** What a word means shows within this many characters before it. */
const LOOK_BACK = 2000;
const NAME = /^\w*/;
const TEMPLATE_USE = /^\{%[-+]?\s*(?:include|import(?:_yaml|_json|_text)?|from|extends)\s+/;
const AFTER_TEMPLATE = /\s+(?:as|import|with|without|ignore)\b|\s*[-+]?%\}|\s*$/;
const SALT = String.raw`(?<![\w.])(?:salt|__salt__)`;
const FUNCTION = new RegExp(String.raw`${SALT}(?:\[\s*['"]|\.)([\w.]*)$`);
const CALLEE = new RegExp(String.raw`${SALT}(?:\[\s*['"]([\w.]+)['"]\s*\]|\.(\w+\.\w+))\s*$`);
const KEY_STEP = String.raw`\[\s*['"]([^'"]*)['"]\s*\]|\.get\(\s*['"]([^'"]*)['"][^()]*\)|\.(\w+)(?![\w(])`;
const PILLAR = new RegExp(String.raw`(?<![\w.'"])pillar((?:${KEY_STEP})*)(?:(?:\[|\.get\()\s*['"]([^'"]*)|\.(\w*))$`);
const TAKES_PILLAR_PATH = /^(pillar\.(get|item|fetch|keys)|config\.get)$/;

/** The string that is open at the end of some code, and the function of `salt` whose brackets are. */
function openIn(code: string): { string?: string; fun?: string; args: string } {
  const brackets: number[] = [];
  let string: string | undefined;
  for (const { 0: token, 1: quote, 2: inner, 3: closer, index } of code.matchAll(
    /(['"])((?:\\.|(?!\1)[^\\])*)(\1)?|[()[\]{}]/gs,
  )) {
    if (quote) string = closer ? undefined : inner;
    else if ('([{'.includes(token)) brackets.push(index);
    else brackets.pop();
  }
  const at = brackets.at(-1) ?? 0;
  const [, quoted, dotted] = (code[at] === '(' && CALLEE.exec(code.slice(0, at))) || [];
  return { string, fun: quoted ?? dotted, args: code.slice(at + 1) };
}

function templateAt(text: string, tag: Tag, cursor: number): Subject | undefined {
  const source = text.slice(tag.start, tag.end);
  const head = TEMPLATE_USE.exec(source)?.[0];
  if (head === undefined) return undefined;
  const [start, rest] = [tag.start + head.length, source.slice(head.length)];
  const [, , literal, after = ''] = /^(['"])((?:(?!\s*%\})[^'"])*)\1?(.*)/s.exec(rest) ?? [];
  if (literal !== undefined && after.search(AFTER_TEMPLATE) === 0)
    return { kind: 'template', word: { text: literal, start: start + 1, end: start + 1 + literal.length } };
  const expression = rest.slice(0, rest.search(AFTER_TEMPLATE));
  const word = { text: `{{ ${expression} }}`, start, end: start + expression.length };
  return cursor >= start ? { kind: 'template', word } : undefined;
}

/** What the cursor is at, in a tag. */
export function subjectInJinja(text: string, tag: Tag, cursor: number): Subject | undefined {
  const before = text.slice(Math.max(tag.start + 2, cursor - LOOK_BACK), cursor);
  const around = (typed: string, rest = NAME) => wordAround(text, cursor, typed, rest);
  const { string, fun, args } = openIn(before);

  const [, name] = FUNCTION.exec(before) ?? [];
  if (name !== undefined && (string === undefined || string === name))
    return { kind: 'function', word: around(name, /^[\w.]*/) };
  if (string !== undefined && TAKES_PILLAR_PATH.test(fun ?? '') && /^\s*(key\s*=\s*)?['"][^'"]*$/.test(args)) {
    const above = string.split(':');
    return { kind: 'pillar', word: around(above.pop() ?? '', /^[^'":\s}]*/), above };
  }
  const found = PILLAR.exec(before);
  if (found) {
    const [quoted, dotted] = found.slice(-2);
    const above = Array.from((found[1] ?? '').matchAll(new RegExp(KEY_STEP, 'g')), (step) => step.slice(1).join(''));
    return { kind: 'pillar', above, word: quoted === undefined ? around(dotted ?? '') : around(quoted, /^[^'"\s}]*/) };
  }
  if (string?.startsWith('salt://'))
    return { kind: 'source', word: around(string.slice('salt://'.length), /^[^'"\r\n]*/) };
  const template = templateAt(text, tag, cursor);
  if (template || string !== undefined) return template;

  const typed = /(?<!\w)\w*$/.exec(before)?.[0] ?? '';
  const lead = before.slice(0, before.length - typed.length).trimEnd();
  if (/\|$|^[-+]?\s*filter$/.test(lead)) return { kind: 'filter', word: around(typed) };
  if (/\bis(\s+not)?$/.test(lead)) return { kind: 'test', word: around(typed) };
  const word = around(typed);
  return fun && /[(,]$/.test(lead) ? { kind: 'keyword', fun, word, isKey: text[word.end] === '=' } : undefined;
}
