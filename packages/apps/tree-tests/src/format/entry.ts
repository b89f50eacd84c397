import type { YamlLocator } from '@saltern/codecs';
import { didYouMean, isMapping, type Mapping, repr, str, UserError, type Value } from '@saltern/values';

/** A part of a test file, which knows its line. Each way to read it refuses what is empty or of another type. */
export class Entry {
  constructor(
    readonly value: Value,
    readonly file: string,
    private readonly locate: YamlLocator,
    private readonly path: readonly Value[] = [],
  ) {}

  get line(): number {
    return this.locate(this.path)?.line ?? 1;
  }

  /** The key that it stands under. */
  get key(): string {
    return str(this.path.at(-1) ?? '');
  }

  refuse(message: string, hint?: string): never {
    throw new UserError(message, { place: { file: this.file, line: this.line }, hint });
  }

  /** YAML makes False of `no`, which no file would ever contain. */
  text(): string {
    if (typeof this.value === 'string' && this.value !== '') return this.value;
    if (this.value === null || this.value === '') this.refuse('A text is needed here');
    this.refuse(`A text is needed here, and ${repr(this.value)} is none`, 'Put it in quotes.');
  }

  flag(): boolean {
    return typeof this.value === 'boolean' ? this.value : this.refuse(`"${this.key}" must be true or false`);
  }

  mapping(): Mapping {
    return isMapping(this.value) ? this.value : this.refuse(`"${this.key}" must be a mapping`);
  }

  /** The items of a list, for which one may stand. */
  items(): Entry[] {
    if (!Array.isArray(this.value)) return [this];
    if (this.value.length === 0) this.refuse(`"${this.key}" is empty`);
    return this.value.map((item, index) => this.#child(index, item));
  }

  texts(): string[] {
    return this.items().map((item) => item.text());
  }

  entries(): Entry[] {
    if (this.value === null || this.mapping().size === 0) this.refuse(`"${this.key}" is empty`);
    return [...this.mapping()].map(([key, value]) => this.#child(key, value));
  }

  fields<Key extends string>(known: Readonly<Record<Key, unknown>>): Partial<Record<Key, Entry>> {
    const names = Object.keys(known);
    const entries = this.entries();
    for (const entry of entries.filter(({ key }) => !names.includes(key)))
      entry.refuse(`There is no key "${entry.key}" here`, didYouMean(entry.key, names) ?? `Use ${names.join(', ')}.`);
    return Object.fromEntries(entries.map((entry) => [entry.key, entry])) as Partial<Record<Key, Entry>>;
  }

  #child(step: Value, value: Value): Entry {
    return new Entry(value, this.file, this.locate, [...this.path, step]);
  }
}
