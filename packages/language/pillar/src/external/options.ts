import { didYouMean, str, UserError, type Value } from '@saltern/values';

/** The options of one source, written as a mapping or as a list of them. An unknown one is refused. */
export class SourceOptions {
  readonly #given = new Map<string, Value>();

  constructor(written: Value, known: readonly string[], order?: 'by position too') {
    for (const [index, group] of [written ?? []].flat().entries()) {
      if (group instanceof Map) for (const [key, value] of group) this.#given.set(str(key), value);
      else if (order && index < known.length) this.#given.set(known[index] as string, group);
      else throw new UserError("its options must be written as 'name: value'");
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

  requiredText(name: string): string {
    const text = this.text(name);
    if (text) return text;
    throw new UserError(`it needs the option '${name}'`);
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
