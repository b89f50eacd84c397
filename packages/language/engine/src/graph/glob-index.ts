import { compileGlob } from '@saltern/text';
import { append } from '@saltern/values';

/** Stands between the texts, so that a pattern's first and last piece are found only at a text's ends. */
const EDGE = '\0';
const WILDCARD = /\[(?:!.|[^!])[^\]]*\]|[*?[]/su;
/** So few places are tried faster than they are told apart. */
const FEW_PLACES = 4;

/** The places at which one piece of text starts and, once someone has asked, those of each longer by a character. */
interface Branch {
  readonly places: readonly number[];
  longer?: Map<string, Branch>;
}

/** Finds the texts that fit a glob. Only those with its rarest plain piece are tried, wherever in it that stands. */
export class GlobIndex {
  readonly #joined: string;
  /** For each place in `#joined`, the index of its text. */
  readonly #owners: Uint32Array;
  readonly #root: Branch;

  constructor(private readonly texts: readonly string[]) {
    this.#joined = EDGE + texts.join(EDGE) + EDGE;
    this.#owners = new Uint32Array(this.#joined.length);
    let at = 0;
    for (const [index, { length }] of texts.entries()) {
      this.#owners.fill(index, at, at + length + 1);
      at += length + 1;
    }
    this.#root = { places: Array.from({ length: at }, (_, place) => place) };
  }

  matching(pattern: string): string[] {
    const pieces = (EDGE + pattern + EDGE).split(WILDCARD).filter((piece) => piece !== EDGE && piece !== '');
    const [rarest] = pieces.map((piece) => this.#placesOf(piece)).sort((a, b) => a.length - b.length);
    const texts = rarest
      ? new Set(rarest.map((place) => this.texts[this.#owners[place] as number] as string))
      : this.texts;
    return [...texts].filter(compileGlob(pattern));
  }

  /** All at which the piece starts, and perhaps a few more. */
  #placesOf(piece: string): readonly number[] {
    let branch = this.#root;
    for (let depth = 0; depth < piece.length && branch.places.length > FEW_PLACES; depth++) {
      branch.longer ??= this.#divided(branch.places, depth);
      branch = branch.longer.get(piece.charAt(depth)) ?? { places: [] };
    }
    return branch.places;
  }

  #divided(all: readonly number[], depth: number): Map<string, Branch> {
    const byCharacter = new Map<string, number[]>();
    for (const place of all) append(byCharacter, this.#joined.charAt(place + depth), place);
    return new Map(Array.from(byCharacter, ([character, places]) => [character, { places }]));
  }
}
