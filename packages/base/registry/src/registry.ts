import { didYouMean, UserError } from '@saltern/values';
import { borrowingHint } from './borrowed.ts';
import { KINDS, type KindName, objectionTo } from './kinds.ts';
import type { Source } from './source.ts';

interface Sources<Definition> {
  /** Absent where the tree's code must not run. */
  readonly tree?: Source<Definition>;
  readonly ours?: Source<Definition>;
}

/** Looks up the names of one kind in its sources, in order. What the settings forbid is in none of them. */
export class Registry<Definition> {
  private readonly sources: readonly Source<Definition>[];

  constructor(
    readonly kind: KindName,
    { tree, ours }: Sources<Definition>,
    private readonly settings: object = {},
  ) {
    this.sources = [...(KINDS[kind].keepsOurs ? [ours, tree] : [tree, ours]), tree?.borrowed].filter(
      (source) => source !== undefined,
    );
  }

  names(): string[] {
    const all = new Set(this.sources.flatMap((source) => [...source.names()]));
    return [...all].filter((name) => objectionTo(this.kind, name, this.settings) === undefined).sort();
  }

  find(name: string): Definition | undefined {
    if (objectionTo(this.kind, name, this.settings) !== undefined) return undefined;
    for (const source of this.sources) {
      const found = source.find(name);
      if (found !== undefined || source.faultOf?.(name) !== undefined) return found;
    }
    return undefined;
  }

  /** After a search in vain: the setting that forbids the name, or the fault of its file. */
  whyMissing(name: string): string | undefined {
    const faults = this.sources.map((source) => source.faultOf?.(name));
    return objectionTo(this.kind, name, this.settings) ?? faults.find((fault) => fault !== undefined);
  }

  /** After a search in vain: that reason, or else what may have been meant. */
  hintFor(name: string): string | undefined {
    const names = this.names();
    const { hasMembers, syncedBy } = KINDS[this.kind];
    const known = names.length > 0 ? `There are: ${names.join(', ')}. ` : '';
    const own = syncedBy ? `One of your own is a file in _${this.kind}/, once that is synced.` : '';
    return (
      this.whyMissing(name) ??
      borrowingHint(this.kind, name) ??
      didYouMean(name, names) ??
      (hasMembers ? undefined : known + own)
    );
  }

  /** `message` is for the kinds whose scripts know other words. */
  require(name: string, message = `The ${KINDS[this.kind].noun} '${name}' is not available.`): Definition {
    const found = this.find(name);
    if (found === undefined) throw new UserError(message, { hint: this.hintFor(name) });
    return found;
  }
}
