import { didYouMean, str, UserError, type Value } from '@saltern/values';

/** The options of one source, written as a mapping or as a list of them. An unknown one is refused. */
export class SourceOptions {
  readonly #given = new Map<string, Value>();

  constructor(written: Value, known: readonly string[]) {
    for (const group of [written ?? []].flat()) {
      if (!(group instanceof Map)) throw new UserError("its options must be written as 'name: value'");
      for (const [key, value] of group) this.#given.set(str(key), value);
    }
    const unknown = [...this.#given.keys()].find((name) => !known.includes(name));
    if (unknown !== undefined) {
      const hint = didYouMean(unknown, known) ?? `The options are ${known.join(', ')}.`;
      throw new UserError(`unknown option '${unknown}'`, { hint });
    }
  }

  value(name: string): Value {
    return this.#given.get(name) ?? null;
  }

  text(name: string): string | undefined {
    const value = this.value(name) ?? undefined;
    if (value === undefined || typeof value === 'string') return value;
    throw new UserError(`the option '${name}' must be text`);
  }

  flag(name: string): boolean {
    const value = this.value(name) ?? false;
    if (typeof value === 'boolean') return value;
    throw new UserError(`the option '${name}' must be True or False`);
  }

  /** A list of texts, for which one may stand. */
  texts(name: string): string[] {
    return [this.value(name) ?? []].flat().map(str);
  }
}
