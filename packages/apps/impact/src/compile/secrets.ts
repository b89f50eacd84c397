import { createHmac } from 'node:crypto';
import { accessSync, constants, cpSync, mkdtempSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Overseer } from '@saltern/template';
import { oncePer } from '@saltern/values';

/** What stands for a secret differs from run to run. */
export const withoutTokens = (text: string): string => text.replace(/sealed:v1:[\w-]+/g, '<sealed>');

/** What stands for secrets in both revisions: the same for the same secret, and of no use outside this run. */
export class Secrets {
  readonly #plaintexts = new Map<string, Promise<Buffer | string>>();

  constructor(
    private readonly key: string,
    private readonly scratch: string,
  ) {}

  readonly seal = async (plaintext: string): Promise<string> => `sealed:v1:x${this.#digest(plaintext)}`;

  /** For the states, whose messages only a minion can decrypt. */
  readonly standIn: Overseer['decrypt'] = async (message) =>
    Buffer.from(await this.seal(message.replace(/\s|\\n/g, '')));

  /** For the pillar: with the master's keys, if this user may read them. */
  readonly decrypt: Overseer['decrypt'] = (message, home, run) => {
    const copy = this.#copyOf(home);
    if (copy === undefined) return this.standIn(message, home, run);
    const plaintext = this.#plaintexts.get(message) ?? run(copy);
    this.#plaintexts.set(message, plaintext);
    return plaintext;
  };

  /** GnuPG writes in its home, and its agent ends when that is removed. */
  readonly #copyOf = oncePer((home: string): string | undefined => {
    try {
      accessSync(home, constants.R_OK | constants.X_OK);
    } catch {
      return undefined;
    }
    const copy = mkdtempSync(join(this.scratch, 'gpg-'));
    cpSync(home, copy, { recursive: true, dereference: true, filter: (path) => !statSync(path).isSocket() });
    return copy;
  });

  #digest(text: string): string {
    return createHmac('sha256', this.key).update(text).digest('hex');
  }
}
