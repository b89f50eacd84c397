import type { Mapping, Value } from '@saltern/data';
import { arrange, type Member } from './hierarchy.ts';
import { mergePillars } from './layers.ts';

/** The files that have been rendered so far, which are what a template's `__pillar__` shows. */
export class Visited {
  node?: Member;
  /** `null` for a class without a file. */
  readonly classes = new Map<string, Member | null>();
  /** The one class that sets a top-level key, or `several`. */
  readonly #setters = new Map<Value, Member | 'several'>();

  add(name: string, member: Member | null): void {
    this.classes.set(name, member);
    if (!member) return;
    for (const key of member.sections.pillars.keys())
      this.#setters.set(key, this.#setters.has(key) ? 'several' : member);
  }

  /** Their pillars merged; only these top-level keys, if any are given. */
  merged(keys?: readonly string[]): Mapping {
    if (!this.node) return new Map();
    const setters = keys?.flatMap((key) => this.#setters.get(key) ?? []);
    // Finding the merge order takes a walk over every class, which is spared where no two of them share a key.
    const needsNoOrder = setters?.every((setter) => setter !== 'several');
    const layers = needsNoOrder
      ? [...new Set(setters as Member[]), this.node]
      : arrange(this.node, this.classes).members;
    return mergePillars(layers, keys);
  }
}
