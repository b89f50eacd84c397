import type { Position } from '@saltern/check';
import { REQUISITES } from '@saltern/engine';
import { ancestorsOf, type Node, type Word } from './nodes.ts';
import { type Meaning, type Subject, wordAround } from './subject.ts';

export type FileKind = Pick<Position, 'role' | 'isTop'>;

const SCHEME = 'salt://';

const argumentOf = (state: Node | undefined, name: string): string | undefined =>
  state?.children.find(({ word }) => word.text === name)?.value?.text;

/** The item that names the function, in the list under a module's name alone. */
const functionItemOf = (state: Node): Node | undefined =>
  state.word.text.includes('.')
    ? undefined
    : state.children.find(({ value, isItem, word }) => isItem && !value && word.text);

function stateNameOf(state: Node): string {
  const item = functionItemOf(state);
  return item ? `${state.word.text}.${item.word.text}` : state.word.text;
}

function inArguments(node: Node, state: Node, isOnValue: boolean, isExtend: boolean): Meaning | undefined {
  const [name, argument] = [stateNameOf(state), node.word.text];
  const callsFunction = name.startsWith('module.') || name === 'salt.function';
  if (isOnValue && REQUISITES.has(argument)) return undefined;
  if (isOnValue)
    return callsFunction && argument === 'name' ? { kind: 'function' } : { kind: 'value', state: name, argument };
  if (callsFunction && argument.includes('.')) return { kind: 'function' };
  const lacksFunction = !name.includes('.') || functionItemOf(state) === node;
  if (lacksFunction && node.isItem && !node.value && !isExtend) return { kind: 'state', module: state.word.text };
  const given = state.children.filter((other) => other !== node).map(({ word }) => word.text);
  return { kind: 'argument', state: name, given, lacksDash: !node.isItem };
}

function inRequisite(node: Node, isOnValue: boolean): Meaning | undefined {
  if (!node.value) return node.isItem ? { kind: 'target', mayNameModule: true } : undefined;
  const module = node.word.text;
  if (!isOnValue) return undefined;
  return module === 'sls'
    ? { kind: 'sls', role: 'states' }
    : { kind: 'target', module: module === 'id' ? undefined : module };
}

function inStates(node: Node, above: readonly Node[], isOnValue: boolean): Meaning | undefined {
  const section = above[0]?.word.text;
  if (section === 'include') {
    if (above.length > 1 || !node.isItem || (node.value && !isOnValue)) return undefined;
    return { kind: 'sls', role: 'states', saltenv: node.value && node.word.text };
  }
  if (section === 'exclude') return node.value && inRequisite(node, isOnValue);
  const isExtend = section === 'extend';
  const [id, state, argument, ...deeper] = isExtend ? above.slice(1) : above;
  if (!id && isOnValue) return /^(include|extend|exclude)$/.test(node.word.text) ? undefined : { kind: 'state' };
  if (!id) return isExtend ? { kind: 'target' } : undefined;
  if (!state) return isOnValue || node.isItem ? undefined : { kind: 'state' };
  if (!argument) return inArguments(node, state, isOnValue, isExtend);
  return deeper.length === 0 && REQUISITES.has(argument.word.text) ? inRequisite(node, isOnValue) : undefined;
}

function meaningOf(node: Node, isOnValue: boolean, { role, isTop }: FileKind): Meaning | undefined {
  const above = ancestorsOf(node);
  const keys = above.map(({ word }) => word.text);
  const isListed = node.isItem && !node.value;
  if (isTop)
    return isListed && role !== 'classes' && keys.length === 2 ? { kind: 'sls', role, saltenv: keys[0] } : undefined;
  if (role === 'states') return inStates(node, above, isOnValue);
  if (isOnValue) return undefined;
  const [section, ...below] = keys;
  if (role === 'pillar' && section === 'include')
    return node.isItem && below.length === 0 ? { kind: 'sls', role } : undefined;
  if (role === 'classes' && isListed && below.length === 0 && section !== 'pillars')
    return section === 'classes'
      ? { kind: 'class' }
      : section === 'states'
        ? { kind: 'sls', role: 'states' }
        : undefined;
  if ([...above, node].some(({ isItem }) => isItem) || (role === 'classes' && section !== 'pillars')) return undefined;
  return { kind: 'pillar', above: role === 'classes' ? below : keys };
}

/** A value that is an address may hold blanks. Within other text, a blank ends it. */
function sourceIn(node: Node, { text, start }: Word, cursor: number): Subject | undefined {
  const at = text.lastIndexOf(SCHEME, cursor - start);
  if (at < 0 || cursor < start) return undefined;
  const rest = text.slice(at + SCHEME.length);
  const path = at === 0 && !node.isInValue ? rest : (/^(\{\{.*?\}\}|[^\s'",\]])*/.exec(rest)?.[0] ?? '');
  const word = { text: path, start: start + at + SCHEME.length, end: start + at + SCHEME.length + path.length };
  const saltenv = ancestorsOf(node)
    .map((state) => argumentOf(state, 'saltenv'))
    .find(Boolean);
  return cursor <= word.end ? { kind: 'source', word, saltenv } : undefined;
}

/** What the cursor is at, outside Jinja. Without a `kind`, the file is no YAML of Salt's. */
export function subjectInYaml(text: string, node: Node, cursor: number, kind?: FileKind): Subject | undefined {
  const isOnValue = node.value !== undefined && cursor > node.word.end;
  const word = isOnValue ? (node.value as Word) : node.word;
  const before = text.slice(word.start, cursor);
  const above = kind?.role === 'classes' ? /\$\{([^${}]*)$/.exec(before)?.[1]?.split(':') : undefined;
  if (above) return { kind: 'pillar', word: wordAround(text, cursor, above.pop() ?? '', /^[^:}\s]*/), above };
  const source = sourceIn(node, word, cursor);
  if (source || !kind || node.isInValue) return source;
  // Directly after a colon or a dash, a blank has to come first.
  if (cursor < word.start || /^[-:]$/.test(text.charAt(word.start - 1))) return undefined;
  const meaning = meaningOf(node, isOnValue, kind);
  return meaning && { ...meaning, word, isKey: node.value !== undefined };
}
