import type { Findings, Found } from './findings.ts';

interface Kept<T> {
  readonly value: T;
  readonly found: Found;
  readonly templates: ReadonlySet<string>;
}

/**
 * Keeps the steps of a check, each with its findings, until something that it read changes. A kept step has the same
 * effects as a fresh one, so a second check finds what a first would. Steps nest, but must never run side by side.
 */
export class Memo {
  /** The files that the running step has so far imported, included or rendered. */
  templates = new Set<string>();
  private readonly kept = new Map<string, Kept<unknown>>();
  private readonly readers = new Map<string, Set<string>>();
  private running?: string;

  constructor(private readonly findings: Findings) {}

  async step<T>(key: string, work: () => Promise<T>): Promise<T> {
    this.reads(key);
    let kept = this.kept.get(key) as Kept<T> | undefined;
    if (!kept) {
      kept = await this.apart(work, key);
      this.kept.set(key, kept);
    }
    this.findings.take(kept.found);
    for (const file of kept.templates) this.templates.add(file);
    return kept.value;
  }

  /** Gives the effects of some work, in place of having them. */
  async apart<T>(work: () => Promise<T>, key = this.running): Promise<Kept<T>> {
    const outer = { running: this.running, templates: this.templates };
    const templates = new Set<string>();
    Object.assign(this, { running: key, templates });
    try {
      return { ...(await this.findings.apart(work)), templates };
    } finally {
      Object.assign(this, outer);
    }
  }

  /** `input` is a file's path, a folder's with a slash at its end for the names in it, or the key of a step. */
  reads(input: string): void {
    if (this.running !== undefined) this.readers.set(input, (this.readers.get(input) ?? new Set()).add(this.running));
  }

  forget(input: string): void {
    const readers = this.readers.get(input) ?? [];
    this.kept.delete(input);
    this.readers.delete(input);
    for (const reader of readers) this.forget(reader);
  }
}
