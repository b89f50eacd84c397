import { didYouMean, isMapping, isNumeric, str, toNumber, UserError, type Value } from '@saltern/values';
import { partsOf } from '../tree-paths.ts';

/** `- name` or `- name: [options]`, or the same as the keys of a mapping. */
export function namedEntries(written: Value): [name: string, options: Value][] {
  return [written ?? []]
    .flat()
    .flatMap((entry): [Value, Value][] => (isMapping(entry) ? [...entry] : [[entry, null]]))
    .map(([name, options]) => [str(name), options]);
}

/** The options of one remote, over the settings that are their defaults. No message repeats a value. */
export class RemoteOptions {
  readonly #given = new Map<string, Value>();

  constructor(
    /** What messages call the remote. */
    readonly label: string,
    written: Value,
    known: readonly string[],
    private readonly defaultOf: (option: string) => Value | undefined = () => undefined,
  ) {
    if (![written ?? []].flat().every(isMapping)) throw this.fault("its options must be written as '- name: value'");
    for (const [name, value] of namedEntries(written)) {
      if (!known.includes(name)) {
        const hint = didYouMean(name, known) ?? `The options are ${known.join(', ')}.`;
        throw this.fault(`unknown option '${name}'`, hint);
      }
      this.#given.set(name, value);
    }
  }

  fault(cause: string, hint?: string): UserError {
    return new UserError(`${this.label}: ${cause}`, { hint });
  }

  /** As the remote itself gives it. */
  own(name: string): Value {
    return this.#given.get(name) ?? null;
  }

  /** Empty text counts as none. */
  text(name: string): string | undefined {
    const value = this.#value(name) ?? '';
    if (typeof value !== 'string' && !isNumeric(value)) throw this.fault(`the option '${name}' must be text`);
    if (/[\0\n]/.test(str(value))) throw this.fault(`the option '${name}' must be one line`);
    return str(value) || undefined;
  }

  /** A list, or one text with commas. A comma within brackets or braces is a pattern's. */
  texts(name: string): string[] {
    const texts = [this.#value(name) ?? []].flat().map(str);
    return (texts.length === 1 ? texts.join().split(/\s*,(?![^[{]*[\]}])\s*/) : texts).filter(Boolean);
  }

  flag(name: string): boolean {
    const value = this.#value(name) ?? false;
    if (typeof value !== 'boolean') throw this.fault(`the option '${name}' must be True or False`);
    return value;
  }

  seconds(name: string): number {
    const value = this.#value(name) ?? null;
    if (!isNumeric(value) || !(toNumber(value) > 0)) throw this.fault(`'${name}' must be a number of seconds above 0`);
    return toNumber(value);
  }

  /** The names in a `root` or a `mountpoint`. */
  folder(name: string): string[] {
    const parts = partsOf((this.text(name) ?? '').replace(/^(salt:)?\/+/, ''));
    if (!parts) throw this.fault(`the option '${name}' cannot hold '..'`);
    return parts;
  }

  #value(name: string): Value | undefined {
    return this.#given.get(name) ?? this.defaultOf(name);
  }
}
