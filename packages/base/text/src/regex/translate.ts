import type { Node, Pattern, Repeat } from './parse.ts';

/**
 * JavaScript lets a reference to a group that took no part succeed, like one to an empty group. So each group notes a
 * character beside it, and a reference first asks whether that note is there. An empty text has none to note.
 */
const noteOf = (group: number): string => `(?=(?<next${group}>[^])|(?<=(?<last${group}>[^]))|)`;

function tookPart(group: number): string {
  const note = `\\k<next${group}>\\k<last${group}>`;
  return `(?=(?:${note})*(?!${note})|^$)`;
}

function repetition(atom: string, { least, most, isLazy }: Repeat): string {
  // JavaScript's `?` refuses an empty match, and would leave the group of `(.*)?` unset.
  if (least === 0 && most === 1) return isLazy ? `(?:|${atom})` : `(?:${atom}|)`;
  return `(?:${atom}){${least},${most === Infinity ? '' : most}}${isLazy ? '?' : ''}`;
}

/** The source of a `RegExp` with the `u` flag. Python's group 1 is named `g1`, since atomic groups take up numbers. */
export function translate({ root, hasReferences }: Pattern): string {
  let atomicCount = 0;
  function sourceOf(node: Node): string {
    switch (node.kind) {
      case 'character':
      case 'anchor':
        return node.source;
      case 'sequence':
        return node.parts.map(sourceOf).join('');
      case 'choice':
        return `(?:${node.parts.map(sourceOf).join('|')})`;
      case 'group':
        return `(?<g${node.number}>${sourceOf(node.body)})${hasReferences ? noteOf(node.number) : ''}`;
      case 'look':
        return `(?${node.isBehind ? '<' : ''}${node.isNegated ? '!' : '='}${sourceOf(node.body)})`;
      case 'atomic': {
        // Matching never returns into a lookahead, so what one captured is fixed.
        const name = `atomic${++atomicCount}`;
        return `(?=(?<${name}>${sourceOf(node.body)}))\\k<${name}>`;
      }
      case 'reference':
        return `${tookPart(node.number)}\\k<g${node.number}>`;
      case 'repeat':
        return repetition(sourceOf(node.body), node);
    }
  }
  return sourceOf(root);
}

const partsOf = (node: Node): readonly Node[] => ('parts' in node ? node.parts : 'body' in node ? [node.body] : []);

const holds = (node: Node, test: (node: Node) => boolean): boolean =>
  test(node) || partsOf(node).some((part) => holds(part, test));

function mayBeEmpty(node: Node): boolean {
  if (node.kind === 'character') return false;
  if (node.kind === 'choice') return node.parts.some(mayBeEmpty);
  return node.kind === 'look' || (node.kind === 'repeat' && node.least === 0) || partsOf(node).every(mayBeEmpty);
}

const maySkipGroup = (node: Node): boolean =>
  (node.kind === 'choice' || (node.kind === 'repeat' && node.least === 0)) &&
  holds(node, ({ kind }) => kind === 'group');

/**
 * Whether the translation answers as Python does. JavaScript differs within a repeat: each round forgets the groups of
 * the one before, and a round that matches nothing does not count.
 */
export const isTranslatable = ({ root }: Pattern): boolean =>
  !holds(
    root,
    (node) => node.kind === 'repeat' && node.most > 1 && (mayBeEmpty(node.body) || holds(node.body, maySkipGroup)),
  );
