import { emptyLike, equals, isCollection, isMapping, isNumeric, type Mapping, str, type Value } from '@saltern/values';

/** A number's mark is a number, so that arithmetic and tests of its type still run. */
const FIRST_NUMBER = 7_391_548_000_000;
const MARK = /zq(7391548\d{6})qz|(7391548\d{6})/gi;
/** Shorter values are common words, of which the tree is full. */
const SHORTEST_SOUGHT = 8;

export const labelFor = (key?: string): string => (key === undefined ? '<pillar>' : `<pillar:${key}>`);

interface Leaf {
  readonly key: string;
  readonly text: string;
  readonly isText: boolean;
}

/**
 * A pillar with the same keys, and marks for values. Whatever is rendered from it cannot hold a value, however a template
 * treats one. It tells only which are empty or false, and how long lists are.
 */
export class MarkedPillar {
  readonly pillar: Mapping;
  readonly #leaves: Leaf[] = [];
  #keysOfLines: Map<string, string> | undefined;

  /** What `open` has too is no secret, and stays. */
  constructor(real: Mapping, open?: Mapping) {
    this.pillar = this.#marked(real, [], open) as Mapping;
  }

  get hasMarks(): boolean {
    return this.#leaves.length > 0;
  }

  /** The text with the values in place of their marks, to compare with a real one. */
  expand(text: string): string {
    return this.#replace(text, (leaf) => leaf.text);
  }

  label(text: string): string {
    return this.#replace(text, ({ key }) => labelFor(key));
  }

  keysIn(text: string): string[] {
    return [...text.matchAll(MARK)].flatMap(([, inText, bare]) => this.#leafOf(inText ?? bare)?.key ?? []);
  }

  /** The key of a value that has this line. */
  keyOfLine(line: string): string | undefined {
    this.#keysOfLines ??= new Map(
      this.#leaves.flatMap(({ key, text }) => text.split('\n').map((each) => [each.trim(), key] as const)),
    );
    return line.trim() === '' ? undefined : this.#keysOfLines.get(line.trim());
  }

  /** For a value that the tree spells too, as when a password moves from a template into the pillar. */
  withoutLongValues(text: string): string {
    const found = this.#leaves.filter(
      (leaf) => leaf.isText && leaf.text.trim().length >= SHORTEST_SOUGHT && text.includes(leaf.text.trim()),
    );
    return found
      .sort((one, other) => other.text.length - one.text.length)
      .reduce(
        (rest, leaf) =>
          rest
            .split(/(<pillar:[^>\n]*>)/)
            .map((part, index) => (index % 2 ? part : part.split(leaf.text.trim()).join(labelFor(leaf.key))))
            .join(''),
        text,
      );
  }

  #leafOf(digits = ''): Leaf | undefined {
    return this.#leaves[Number(digits) - FIRST_NUMBER];
  }

  #replace(text: string, by: (leaf: Leaf) => string): string {
    return text.replace(MARK, (whole, inText, bare) => {
      const leaf = this.#leafOf(inText ?? bare);
      return leaf ? by(leaf) : whole;
    });
  }

  #marked(value: Value, path: readonly string[], open?: Value): Value {
    if (open !== undefined && equals(value, open)) return value;
    if (Array.isArray(value)) return value.map((item, index) => this.#marked(item, [...path, String(index)]));
    if (isCollection(value)) {
      const copy = emptyLike(value as Mapping);
      for (const [key, item] of value as Mapping)
        copy.set(key, this.#marked(item, [...path, str(key)], isMapping(open) ? open.get(key) : undefined));
      return copy;
    }
    // saltclass lists the tree's own names there.
    const isText = typeof value === 'string' && path[0] !== '__saltclass__';
    const number = FIRST_NUMBER + this.#leaves.push({ key: path.join(':'), text: str(value), isText }) - 1;
    // These choose the same branches, and print as nothing that was given.
    if (value === null) return null;
    if (value === false || value === '') return '';
    return isNumeric(value) ? number : `zq${number}qz`;
  }
}
