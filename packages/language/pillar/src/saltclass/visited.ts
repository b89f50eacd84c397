import type { Mapping, Value } from '@saltern/values';
import type { Member } from './hierarchy.ts';
import { overlay } from './layers.ts';
import { MergeOrder } from './merge-order.ts';
import { PillarView } from './pillar-view.ts';

interface Entry {
  readonly member: Member;
  readonly value: Value;
}

/** What the files say at one path of the pillar. It is sorted and looked into only as far as templates ask. */
class Branch {
  /** In the order of the visit. */
  readonly entries: Entry[] = [];
  readonly #children = new Map<Value, Branch>();
  #hasOnlyTextKeys = true;
  #indexed = 0;
  #sorted: Entry[] = [];
  /** The last file with something other than a mapping here, which voids all that those before it say below. */
  #voider: Member | undefined;
  #version = 0;

  constructor(private readonly order: MergeOrder) {}

  /** The merged mapping, or only one key of it. Files up to `voided` do not count. */
  read(key: string | undefined, voided?: Member): Mapping {
    if (key === undefined) return (this.#merged(voided) ?? new Map()) as Mapping;
    const child = this.#index().get(key);
    const value = child ? child.#value(voided) : undefined;
    return new Map(value === undefined ? [] : [[key, value]]);
  }

  #value(voided: Member | undefined): Value | undefined {
    const last = this.#sort().at(-1);
    if (!last || !this.#isAfter(last.member, voided)) return undefined;
    if (!(last.value instanceof Map)) return Array.isArray(last.value) ? this.#merged(voided) : last.value;
    const since = this.#voider && this.#isAfter(this.#voider, voided) ? this.#voider : voided;
    return new PillarView(
      (key) => this.read(key, since),
      () => {
        const { size } = this.#index();
        return this.#hasOnlyTextKeys && !since ? size : undefined;
      },
    );
  }

  #merged(voided: Member | undefined): Value | undefined {
    let merged: Value | undefined;
    for (const { member, value } of this.#sort()) if (this.#isAfter(member, voided)) merged = overlay(merged, value);
    return merged;
  }

  #isAfter(member: Member, other: Member | undefined): boolean {
    return !other || this.order.compare(member, other) > 0;
  }

  #index(): ReadonlyMap<Value, Branch> {
    for (const { member, value: mapping } of this.entries.slice(this.#indexed)) {
      for (const [key, value] of mapping instanceof Map ? mapping : []) {
        const child = this.#children.get(key) ?? new Branch(this.order);
        this.#children.set(key, child);
        child.entries.push({ member, value });
        this.#hasOnlyTextKeys &&= typeof key === 'string';
      }
    }
    this.#indexed = this.entries.length;
    return this.#children;
  }

  #sort(): readonly Entry[] {
    if (this.#version !== this.order.version)
      [this.#version, this.#sorted, this.#voider] = [this.order.version, [], undefined];
    const sorted = this.#sorted;
    for (const entry of this.entries.slice(sorted.length)) {
      let [low, high] = [0, sorted.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (this.#isAfter(entry.member, sorted[middle]?.member)) low = middle + 1;
        else high = middle;
      }
      sorted.splice(low, 0, entry);
      if (!(entry.value instanceof Map) && this.#isAfter(entry.member, this.#voider)) this.#voider = entry.member;
    }
    return sorted;
  }
}

/** The files that have been rendered so far, which are what a template's `__pillar__` shows. */
export class Visited {
  /** `null` for a class without a file. */
  readonly classes = new Map<string, Member | null>();
  readonly #order: MergeOrder;
  readonly #top: Branch;

  constructor(node: Member) {
    this.#order = new MergeOrder(node, this.classes);
    this.#top = new Branch(this.#order);
    this.#top.entries.push({ member: node, value: node.sections.pillars });
  }

  add(name: string, member: Member | null): void {
    this.classes.set(name, member);
    if (!member) return;
    this.#order.add(member);
    this.#top.entries.push({ member, value: member.sections.pillars });
  }

  /** Their pillars merged; only this top-level key, if one is given. */
  merged(key?: string): Mapping {
    return this.#top.read(key);
  }
}
