import type { Classes, Member } from './hierarchy.ts';

/** Where the walk over the includes first meets a class: at this entry of the list of the one above it. */
interface Place {
  readonly above?: Place;
  readonly index: number;
  readonly depth: number;
}

/** Negative if the walk meets `left` first, and 0 if one lies below the other. */
function sideways(left: Place, right: Place): number {
  while (left.depth > right.depth) left = left.above as Place;
  while (right.depth > left.depth) right = right.above as Place;
  while (left.above !== right.above) [left, right] = [left.above as Place, right.above as Place];
  return left.index - right.index;
}

const TOP: Place = { index: 0, depth: 0 };

/** The order that `arrange` would give the files visited so far, kept up without a walk over all for each new one. */
export class MergeOrder {
  /** Goes up when files that had their places may have changed them. */
  version = 0;
  /** By name, also for the classes that are included and not yet visited. */
  readonly #places = new Map<string, Place>();
  #isKnown = false;

  constructor(
    private readonly node: Member,
    private readonly classes: Classes,
  ) {}

  /** For a class that has just joined the visited ones. */
  add(member: Member): void {
    if (!this.#isKnown) return;
    const above = this.#placeOf(member);
    for (const [index, { name }] of member.includes.entries()) {
      const [place, known] = [{ above, index, depth: above.depth + 1 }, this.#places.get(name)];
      if (known && sideways(place, known) >= 0) continue;
      this.#places.set(name, place);
      if (!this.classes.get(name)) continue;
      this.#isKnown = false;
      this.version++;
      return;
    }
  }

  /** Negative if `left` is merged first. */
  compare(left: Member, right: Member): number {
    if (!this.#isKnown) this.#walk();
    const [one, other] = [this.#placeOf(left), this.#placeOf(right)];
    return sideways(one, other) || other.depth - one.depth;
  }

  #placeOf(member: Member): Place {
    return member === this.node ? TOP : (this.#places.get(member.name) as Place);
  }

  #walk(): void {
    this.#places.clear();
    const stack = [{ member: this.node, above: TOP, next: 0 }];
    for (let open = stack.at(-1); open; open = stack.at(-1)) {
      const index = open.next++;
      const name = open.member.includes[index]?.name;
      if (name === undefined) stack.pop();
      else if (!this.#places.has(name)) {
        const [place, member] = [{ above: open.above, index, depth: stack.length }, this.classes.get(name)];
        this.#places.set(name, place);
        if (member) stack.push({ member, above: place, next: 0 });
      }
    }
    this.#isKnown = true;
  }
}
