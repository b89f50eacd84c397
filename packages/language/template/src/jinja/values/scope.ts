import type { Item } from './item.ts';

export class Scope {
  constructor(
    readonly outer: Scope | undefined,
    readonly names = new Map<string, Item>(),
  ) {}

  find(name: string): Item | undefined {
    for (let scope: Scope | undefined = this; scope; scope = scope.outer) {
      const found = scope.names.get(name);
      if (found !== undefined) return found;
    }
    return undefined;
  }

  /** Everything visible from here, as it is now. */
  snapshot(): Map<string, Item> {
    const names = this.outer?.snapshot() ?? new Map<string, Item>();
    for (const [name, item] of this.names) names.set(name, item);
    return names;
  }
}
