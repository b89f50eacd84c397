import { parseYaml } from '@saltern/codecs';
import type { Value } from '@saltern/values';
import { SLOT_PREFIX } from './slot.ts';
import { mapTexts, someText } from './texts.ts';

export const TOKEN_PREFIX = 'sealed:v1:';
/** A token with the letters that follow it, since only its opener knows where it ends. */
export const TOKEN = /sealed:v1:[\w-]+?(?=sealed:v1:|[^\w-]|$)/g;
export const HANDLE = /sealed:v1:\d{32}/g;
const QUOTED_HANDLE = new RegExp(`(['"]?)(${HANDLE.source})\\1`, 'g');
/** A slot's or a token's start, marked or not. */
export const PLACEHOLDER = new RegExp(`__slot__(?:\\d{32})?:|${TOKEN.source}`, 'g');

/** Most values have none, and this tells so without copying them. */
export const mayHoldPlaceholder = (value: Value): boolean =>
  someText(value, (text) => text.includes('__slot__') || text.includes(TOKEN_PREFIX));

export type Open = (text: string) => Promise<string>;

/** What a handle stands for. */
type Sealed = { readonly shown: string } & (
  | { readonly kind: 'token' }
  /** Text with tokens that a serializer was given. It is escaped when it is opened, unless a parser has read it. */
  | { readonly kind: 'serialized'; readonly source: string }
  /** What a filter makes of a secret, once that is open. */
  | { readonly kind: 'transformed'; readonly make: (open: Open) => Promise<string> }
);

interface Opener {
  /** Gives the plaintext of a token of the tree or the pillar. */
  readonly token: Open;
  /** Is told of text that was made of a secret. */
  made(text: string): void;
  /** Is shown each token that is neither the tree's nor the pillar's. */
  foreign(token: string): Promise<void>;
}

/** Digits, since no filter for letter case changes them, and no real token starts with one. */
function randomDigits(): string {
  const [high = 0n, low = 0n] = crypto.getRandomValues(new BigUint64Array(2));
  return String(((high << 64n) | low) % 10n ** 32n).padStart(32, '0');
}

/** As a scalar of JSON, YAML and Python alike. `quote` is what the serializer put around the handle. */
function asScalar(text: string, quote: string): string {
  const isInert = quote ? !/['"\\\p{C}]/u.test(text) : /^\w[\w./+=-]*$/.test(text) && parseYaml(text) === text;
  return isInert ? quote + text + quote : JSON.stringify(text);
}

/**
 * Tells the slots and tokens that the tree or the pillar spelled from those that data spells. The former are given
 * a random number as they are read: a slot in its prefix, and a token as a handle in its place. Data cannot guess the
 * number, whatever a template does to it. The marks hold for one job or one pillar compile, and never leave it.
 */
export class Marks {
  #slotPrefix: string | undefined;
  readonly #sealed = new Map<string, Sealed>();
  readonly #handleOfToken = new Map<string, string>();

  get areInUse(): boolean {
    return this.#slotPrefix !== undefined || this.#sealed.size > 0;
  }

  /** Marks the slots and tokens of text that is the tree's or the pillar's own, or those of them that `picks` does. */
  trust<T extends Value>(value: T, picks: (placeholder: string) => boolean = () => true): T {
    if (!mayHoldPlaceholder(value)) return value;
    const mark = (found: string): string => (picks(found) && !this.isMarked(found) ? this.#mark(found) : found);
    return mapTexts(value, (text) => text.replace(PLACEHOLDER, mark));
  }

  /** As it was written. */
  plain<T extends Value>(value: T): T {
    if (!this.areInUse) return value;
    const shown = (handle: string): string => this.#sealed.get(handle)?.shown ?? handle;
    return mapTexts(value, (text) => this.#withoutSlotMarks(text).replace(HANDLE, shown));
  }

  /** Whether it starts with a mark. */
  isMarked(text: string): boolean {
    return this.isSlot(text) || this.#sealed.has(text.slice(0, TOKEN_PREFIX.length + 32));
  }

  isSlot(text: string): boolean {
    return this.#slotPrefix !== undefined && text.startsWith(this.#slotPrefix);
  }

  holdsSlot(text: string): boolean {
    return this.#slotPrefix !== undefined && text.includes(this.#slotPrefix);
  }

  holdsToken(text: string): boolean {
    return this.handlesIn(text).length > 0;
  }

  holdsMark(value: Value): boolean {
    return this.areInUse && someText(value, (text) => this.holdsSlot(text) || this.holdsToken(text));
  }

  /** Those of the tokens that were spelled. */
  handles(): string[] {
    return [...this.#handleOfToken.values()];
  }

  handlesIn(text: string): string[] {
    return this.#sealed.size === 0 ? [] : (text.match(HANDLE) ?? []).filter((handle) => this.#sealed.has(handle));
  }

  /** Whether it holds a handle that only this process can open, since no token stands for it. */
  holdsPendingWork(text: string): boolean {
    return this.handlesIn(text).some((handle) => this.#sealed.get(handle)?.kind !== 'token');
  }

  /** A marked slot with its prefix as written. The tokens in it stay marked. */
  slotText(text: string): string {
    return SLOT_PREFIX + text.slice(this.#slotPrefix?.length);
  }

  serialized(source: string): string {
    return this.#handleFor({ kind: 'serialized', shown: this.plain(source), source });
  }

  transformed(shown: string, make: (open: Open) => Promise<string>): string {
    return this.#handleFor({ kind: 'transformed', shown: this.plain(shown), make });
  }

  /** For what a parser has read: a serialized text that is a value of its own again needs no escaping. */
  parsed<T extends Value>(value: T): T {
    if (this.#sealed.size === 0) return value;
    return mapTexts(value, (text) => {
      const sealed = this.#sealed.get(text);
      return sealed?.kind === 'serialized' ? sealed.source : text;
    });
  }

  /** The text without marks, and with the plaintext of each marked token, which is not searched again. */
  async open(marked: string, opener: Opener): Promise<string> {
    const text = this.#withoutSlotMarks(marked);
    if (!text.includes(TOKEN_PREFIX)) return text;
    for (const token of new Set(text.match(TOKEN))) if (!this.isMarked(token)) await opener.foreign(token);
    let [opened, copied] = ['', 0];
    for (const { 0: whole, 1: quote = '', 2: handle = '', index } of text.matchAll(QUOTED_HANDLE)) {
      const sealed = this.#sealed.get(handle);
      if (!sealed) continue;
      opened += text.slice(copied, index) + (await this.#plaintext(sealed, quote, opener));
      copied = index + whole.length;
    }
    return opened + text.slice(copied);
  }

  async #plaintext(sealed: Sealed, quote: string, opener: Opener): Promise<string> {
    if (sealed.kind === 'token') return quote + (await opener.token(sealed.shown)) + quote;
    if (sealed.kind === 'serialized') return asScalar(await this.open(sealed.source, opener), quote);
    const made = await sealed.make((text) => this.open(text, opener));
    opener.made(made);
    return quote + made + quote;
  }

  #mark(placeholder: string): string {
    if (placeholder === SLOT_PREFIX) {
      this.#slotPrefix ??= `__slot__${randomDigits()}:`;
      return this.#slotPrefix;
    }
    if (!placeholder.startsWith(TOKEN_PREFIX)) return placeholder;
    const handle = this.#handleOfToken.get(placeholder) ?? this.#handleFor({ kind: 'token', shown: placeholder });
    this.#handleOfToken.set(placeholder, handle);
    return handle;
  }

  #handleFor(sealed: Sealed): string {
    const handle = TOKEN_PREFIX + randomDigits();
    this.#sealed.set(handle, sealed);
    return handle;
  }

  #withoutSlotMarks(text: string): string {
    return this.#slotPrefix === undefined ? text : text.replaceAll(this.#slotPrefix, SLOT_PREFIX);
  }
}
