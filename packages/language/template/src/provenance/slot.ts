import { isMapping, isNumeric, str, UserError, type Value } from '@saltern/values';

export const SLOT_PREFIX = '__slot__:';

/** `__slot__:salt:module.function(arg, key=value).path.to.item ~ text`, taken apart. */
export interface Slot {
  readonly fun: string;
  readonly args: readonly string[];
  readonly kwargs: ReadonlyMap<string, string>;
  readonly path: readonly string[];
  readonly appended?: string;
}

const HEAD = /^__slot__:salt:\s*(\w+\.\w+)\s*\(/;
const TAIL = /^((?:\.[^.~\s]+(?: +[^.~\s]+)*)*)\s*(?:~(.*))?$/s;
const KEYWORD = /\s*([A-Za-z_]\w*)\s*=/y;
const QUOTED = /\s*(?:'([^']*)'|"([^"]*)")\s*(?=[,)])/y;
const CLOSERS: Readonly<Record<string, string>> = { '(': ')', '[': ']', '{': '}' };

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** Where an unquoted argument ends: at a comma or a closing bracket that no bracket or quote inside it covers. */
function endOfUnquoted(text: string, from: number): number | undefined {
  const open: string[] = [];
  for (let at = from; at < text.length; at++) {
    const character = text[at] as string;
    const closer = CLOSERS[character];
    if (open.length === 0 && (character === ',' || character === ')')) return at;
    if (closer) open.push(closer);
    else if (')]}'.includes(character) && open.pop() !== character) return undefined;
    else if (`'"`.includes(character) && !/\w/.test(text[at - 1] as string)) {
      at = text.indexOf(character, at + 1);
      if (at < 0) return undefined;
    }
  }
  return undefined;
}

/** `undefined` when the text is no well-formed slot. */
export function parseSlot(text: string): Slot | undefined {
  const head = HEAD.exec(text);
  if (!head) return undefined;
  const args: string[] = [];
  const kwargs = new Map<string, string>();
  let at = head[0].length;
  do {
    const keyword = matchAt(KEYWORD, text, at);
    at += keyword?.[0].length ?? 0;
    const quoted = matchAt(QUOTED, text, at);
    const end = quoted ? at + quoted[0].length : endOfUnquoted(text, at);
    if (end === undefined) return undefined;
    const value = quoted ? ((quoted[1] ?? quoted[2]) as string) : text.slice(at, end).trim();
    if (keyword) kwargs.set(keyword[1] as string, value);
    else if (quoted || value !== '') args.push(value);
    else if (text[end] === ',') return undefined;
    at = end + 1;
  } while (text[at - 1] === ',');
  const tail = TAIL.exec(text.slice(at));
  if (!tail) return undefined;
  const path = (tail[1] as string).split('.').slice(1);
  return { fun: head[1] as string, args, kwargs, path, appended: tail[2]?.trim() };
}

function pick(value: Value, key: string): Value {
  const index = /^-?\d+$/.test(key) ? Number(key) : undefined;
  if (isMapping(value)) return value.get(key) ?? (index === undefined ? null : (value.get(index) ?? null));
  return Array.isArray(value) && index !== undefined ? (value.at(index) ?? null) : null;
}

/** What the slot stands for, given what its function returned. */
export function finishSlot({ path, appended }: Slot, returned: Value): Value {
  const picked = path.reduce(pick, returned);
  if (appended === undefined) return picked;
  if (typeof picked !== 'string' && !isNumeric(picked)) throw new UserError('cannot append text to this result');
  return str(picked) + appended;
}
