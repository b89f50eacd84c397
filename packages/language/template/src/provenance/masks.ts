import type { Value } from '@saltern/values';

/**
 * `foreign` text is another machine's or a caller's: it may add nothing to a document. `local` text is this machine's
 * own, such as a command's output: a tree may print it as YAML, but it may add nothing to a slot.
 */
export type Origin = 'local' | 'foreign';

/** What means something to YAML, a slot, a target or a `name=value` word; and the masks, which data must not bring. */
const SIGN = /[\0-,;-@[-^`{-\x7f\x85\u2028\u2029\ue000-\ue1ff]|[:-](?!\w)|^:/g;
const FIRST_MASK = { foreign: 0xe000, local: 0xe100 } as const;
/** Serializers write a mask as an escape. */
const MASK = { foreign: /[\ue000-\ue0ff]|\\ue0[\da-f]{2}/gi, local: /[\ue100-\ue1ff]|\\ue1[\da-f]{2}/gi };
/** Ends each key of a mapping that is foreign as a whole. It stands for no character. */
export const FOREIGN_KEY = '\ue0ff';

/** Blanks at the start are indentation, and stay. */
export function mask(text: string, origin: Origin): string {
  const start = text.search(/[^ ]|$/);
  const masked = (sign: string): string => String.fromCharCode(FIRST_MASK[origin] + Math.min(sign.charCodeAt(0), 0xa0));
  return text.slice(0, start) + text.slice(start).replace(SIGN, masked);
}

export function unmask(text: string, origin: Origin): string {
  return text.replace(MASK[origin], (found) => {
    const code = (found.length === 1 ? found.charCodeAt(0) : Number.parseInt(found.slice(2), 16)) % 256;
    return code === 0xff ? '' : String.fromCharCode(code);
  });
}

export const holdsMask = (text: string, origin: Origin): boolean => text.search(MASK[origin]) >= 0;

/** The signs that foreign text has put into a masked text. */
export const foreignSigns = (text: string): string => unmask((text.match(MASK.foreign) ?? []).join(''), 'foreign');

interface Known {
  readonly origin: Origin;
  /** Absent when all of the text is data. */
  readonly masked?: string;
}

/**
 * Knows which texts are data or were made of it, and gives each one's masked form: the same text, with the signs that
 * came from data replaced by letters that mean nothing. Where a document and its masked form are read differently,
 * data has added to the document.
 */
export class Masks {
  readonly #known = new Map<string | Uint8Array, Known>();
  readonly #mappings = new WeakMap<object, Origin>();

  /** All of this value is data. */
  add(value: Value, origin: Origin): void {
    if (Array.isArray(value)) for (const item of value) this.add(item, origin);
    else if (value instanceof Map) {
      if (origin === 'local' && this.#mappings.has(value)) return;
      this.#mappings.set(value, origin);
      for (const [key, item] of value) {
        this.add(key, origin);
        this.add(item, origin);
      }
    } else if (value instanceof Uint8Array) this.#known.set(value, { origin });
    else if (typeof value === 'string' && value !== '') {
      if (origin === 'foreign' || this.originOf(value) !== 'foreign') this.#known.set(value, { origin });
    }
  }

  /** This text was put together from the tree's own and from data. Of two ways to one text, the less trusted counts. */
  addMixed(text: string, masked: string, origin: Origin): void {
    const known = this.#known.get(text);
    const masks = (form: string): number =>
      (form.match(MASK.foreign)?.length ?? 0) * 2 ** 26 + (form.match(MASK.local)?.length ?? 0);
    if (known && known.masked !== masked && masks(this.maskedOf(text)) >= masks(masked)) return;
    this.#known.set(text, { origin: known?.origin === 'foreign' ? 'foreign' : origin, masked });
  }

  originOf(text: string | Uint8Array): Origin | undefined {
    return this.#known.get(text)?.origin;
  }

  /** The foreign texts that have a sign, longest first. */
  foreignTexts(): string[] {
    return [...this.#known.keys()]
      .filter((text): text is string => typeof text === 'string' && this.originOf(text) === 'foreign')
      .filter((text) => this.maskedOf(text) !== text)
      .sort((one, other) => other.length - one.length);
  }

  isAllData(text: string): boolean {
    const known = this.#known.get(text);
    return known !== undefined && known.masked === undefined;
  }

  isForeignMapping(mapping: object): boolean {
    return this.#mappings.get(mapping) === 'foreign';
  }

  maskedOf(text: string): string {
    const known = this.#known.get(text);
    return known ? (known.masked ?? mask(text, known.origin)) : text;
  }
}
