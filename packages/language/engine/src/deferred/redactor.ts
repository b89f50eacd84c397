import { isMapping, repr, type Value } from '@saltern/values';

export const REDACTED = '<redacted>';

/** Cuts at the longest secret first, and never looks at a cut again, so one secret cannot spoil another's mark. */
function blank(text: string, secrets: readonly string[]): string {
  let pieces = [text];
  for (const secret of secrets) {
    if (text.includes(secret)) pieces = pieces.flatMap((piece) => piece.split(secret));
  }
  return pieces.join(REDACTED);
}

/** Remembers the plaintexts that a run has opened, and takes them out of what the run tells. */
export class Redactor {
  readonly #secrets = new Set<string>();
  #longestFirst: string[] = [];

  add(plaintext: string): void {
    for (const form of [plaintext, ...plaintext.split(/[\r\n]/).map((line) => line.trim())]) {
      if (form.trim() === '') continue;
      // Messages quote values, which escapes their quotes and backslashes.
      this.#secrets.add(form).add(JSON.stringify(form).slice(1, -1)).add(repr(form).slice(1, -1));
    }
  }

  text(text: string): string {
    return this.#secrets.size === 0 ? text : blank(text, this.#sorted());
  }

  /** Keys are redacted too, since states report paths and names as keys. */
  value(value: Value): Value {
    if (this.#secrets.size === 0) return value;
    if (typeof value === 'string') return this.text(value);
    if (Array.isArray(value)) return value.map((item) => this.value(item));
    if (isMapping(value)) return new Map(Array.from(value, ([key, item]) => [this.value(key), this.value(item)]));
    if (!(value instanceof Uint8Array)) return value;
    const encoded = this.#sorted().map((secret) => Buffer.from(secret).toString('latin1'));
    return Buffer.from(blank(Buffer.from(value).toString('latin1'), encoded), 'latin1');
  }

  #sorted(): readonly string[] {
    // The mark counts as a secret, so that a short one is not found inside a mark that is already there.
    if (this.#longestFirst.length !== this.#secrets.size + 1) {
      this.#longestFirst = [REDACTED, ...this.#secrets].sort((a, b) => b.length - a.length);
    }
    return this.#longestFirst;
  }
}
