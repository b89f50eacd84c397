import type { Mapping, Value } from '@saltern/values';
import { arrange, type Member } from './hierarchy.ts';
import { mergePillars } from './layers.ts';

/** The files that have been rendered so far, which are what a template's `__pillar__` shows. */
export class Visited {
  node?: Member;
  /** `null` for a class without a file. */
  readonly classes = new Map<string, Member | null>();
  /** The classes that set each top-level key. */
  readonly #setters = new Map<Value, Member[]>();
  /** The merge order at the last walk. It holds for those classes until a new one includes one that may move. */
  #ranks = new Map<Member, number>();
  #settled = 0;

  add(name: string, member: Member | null): void {
    this.classes.set(name, member);
    if (!member) return;
    for (const key of member.sections.pillars.keys()) {
      const setters = this.#setters.get(key);
      if (setters) setters.push(member);
      else this.#setters.set(key, [member]);
    }
    if (member.includes.some((include) => this.#mayMove(include.name))) this.#ranks = new Map();
  }

  /** Their pillars merged; only this top-level key, if one is given. */
  merged(key?: string): Mapping {
    if (!this.node) return new Map();
    if (key === undefined) return mergePillars(arrange(this.node, this.classes).members);
    return mergePillars([...this.#inMergeOrder(this.#setters.get(key) ?? [], this.node), this.node], key);
  }

  #mayMove(name: string): boolean {
    const member = this.classes.get(name);
    return member ? (this.#ranks.get(member) ?? Infinity) >= this.#settled : false;
  }

  /** Finding the order takes a walk over every class, which is spared where the last one still tells it. */
  #inMergeOrder(members: readonly Member[], node: Member): readonly Member[] {
    if (members.length < 2) return members;
    if (!members.every((member) => this.#ranks.has(member))) {
      const hierarchy = arrange(node, this.classes);
      this.#ranks = new Map(hierarchy.members.map((member, rank) => [member, rank]));
      this.#settled = hierarchy.settled;
    }
    return members.toSorted((left, right) => (this.#ranks.get(left) as number) - (this.#ranks.get(right) as number));
  }
}
