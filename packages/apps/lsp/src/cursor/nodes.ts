import { masked, PRINTED, SILENT, type Tag, tagsIn } from './tags.ts';

/** A piece of a line, without its quotes. */
export interface Word {
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

/** A key with what follows it on its line, or a text alone. */
export interface Node {
  readonly word: Word;
  /** Only a key has one, which may be empty. */
  readonly value?: Word;
  /** It has a dash of its own. */
  readonly isItem: boolean;
  /** It is in a value of several lines. */
  readonly isInValue: boolean;
  readonly line: number;
  readonly parent?: Node;
  readonly children: Node[];
}

export interface Nodes {
  readonly all: readonly Node[];
  /** The one that the cursor is in. */
  readonly current?: Node;
}

const LEAD = new RegExp(`^([\\s${SILENT}]*)(-(?:\\s+|$))?`);
const EMPTY = new RegExp(`^[\\s${SILENT}${PRINTED}]*$`);
const KEY_END = /^(?:"[^"]*"|'[^']*'|[^"'[{].*?)\s?:(?=\s|$)/;
const OPENS_BLOCK = new RegExp(`^[\\s${SILENT}]*([&!]\\S*\\s*)?$`);

export const ancestorsOf = (node: Node): Node[] => {
  const above: Node[] = [];
  for (let next = node.parent; next; next = next.parent) above.push(next);
  return above.reverse();
};

/** How keys nest, by their indents alone. Unlike a parser, it makes sense of what is half typed. */
export function nodesIn(text: string, cursor = -1, tags: readonly Tag[] = tagsIn(text)): Nodes {
  const plain = masked(text, tags);
  const all: Node[] = [];
  const open: { node: Node; column: number; takesKeys: boolean }[] = [];
  let [current, line] = [undefined as Node | undefined, -1];

  function wordAt(from: number, to: number): Word {
    let [start, end] = [from, to];
    const isBlank = (at: number): boolean => plain[at] === ' ' || plain[at] === '\t' || plain[at] === SILENT;
    while (start < end && isBlank(start) && !(start >= cursor && cursor >= from && EMPTY.test(plain.slice(start, to))))
      start++;
    while (end > start && isBlank(end - 1) && end !== cursor) end--;
    const quote = plain.charAt(start);
    if (start < end && (quote === '"' || quote === "'")) {
      start++;
      if (end > start && plain[end - 1] === quote) end--;
    }
    return { text: text.slice(start, end), start, end };
  }

  function add(start: number, end: number, rest: Pick<Node, 'isItem' | 'isInValue' | 'parent'>): Node {
    const keyEnd = KEY_END.exec(plain.slice(start, end))?.[0].length;
    const word = wordAt(start, keyEnd === undefined ? end : start + keyEnd - 1);
    const value = keyEnd === undefined ? undefined : wordAt(start + keyEnd, end);
    const node = { word, value, line, children: [], ...rest };
    all.push(node);
    rest.parent?.children.push(node);
    if (start <= cursor && cursor <= end) current = node;
    return node;
  }

  for (const { 1: whole = '', index } of plain.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    if (index === plain.length && /[^\r\n]$/.test(plain.slice(-1))) break;
    line++;
    const content = whole.replace(/(^|\s)#.*/, '$1');
    const end = index + content.length;
    const hasCursor = index <= cursor && cursor <= end;
    if (!hasCursor && EMPTY.test(content)) continue;
    const isBlank = hasCursor && content.trim() === '';
    const [, lead = '', dash = ''] = LEAD.exec(isBlank ? content.slice(0, cursor - index) : content) ?? [];
    const column = lead.replaceAll(SILENT, '').length;
    // A list may be indented no further than its key.
    while ((open.at(-1)?.column ?? -1) >= column + (dash ? 1 : 0)) open.pop();
    const above = open.at(-1);
    const isInValue = above !== undefined && !above.takesKeys;
    const node = add(index + lead.length + dash.length, end, { isItem: dash !== '', isInValue, parent: above?.node });
    const { value } = node;
    const takesKeys = !isInValue && value !== undefined && OPENS_BLOCK.test(plain.slice(value.start, value.end));
    if (value && !isInValue) open.push({ node, column: column + dash.length, takesKeys });
    if (isInValue || !value || plain[value.start] !== '[') continue;
    for (const { 0: item, index: at } of plain.slice(value.start, end).matchAll(/(?<=[[,{])[^[\]{},]*/g)) {
      const start = value.start + at;
      const first = start + item.length - item.trimStart().length;
      add(first, start + item.length, { isItem: true, isInValue: false, parent: node });
    }
  }
  return { all, current };
}
