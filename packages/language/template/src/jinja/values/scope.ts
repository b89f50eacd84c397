import type { Item } from './item.ts';

/** The variables that can be seen from some place. */
export interface Visible {
  find(name: string): Item | undefined;
  /** All of them, as they are now. */
  snapshot(): Map<string, Item>;
}

export class Scope implements Visible {
  constructor(
    readonly outer: Visible | undefined,
    readonly names = new Map<string, Item>(),
  ) {}

  find(name: string): Item | undefined {
    const found = this.names.get(name);
    return found === undefined ? this.outer?.find(name) : found;
  }

  snapshot(): Map<string, Item> {
    const names = this.outer?.snapshot() ?? new Map<string, Item>();
    for (const [name, item] of this.names) names.set(name, item);
    return names;
  }
}
