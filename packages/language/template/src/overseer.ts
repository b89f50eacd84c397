import type { Place, UserError, Value } from '@saltern/values';

/** For renders that only foretell a minion's or a master's, on some other machine. */
export interface Overseer {
  /** Before a filter whose result depends on the machine, the time or chance. It may throw. */
  beforeVarying(what: string): void;
  /** What such a filter gives in place of running, if that has been laid down. */
  answerTo(filter: string, operand: Value): Value | undefined;
  /** Before a command that the master's config names. It may throw. */
  beforeConfiguredCommand(what: string): void;
  /** Is shown each failure while that still has its place, perhaps more than once. `at` is the running statement's. */
  onFault(error: UserError, at?: Place): void;
  /** Gives a GnuPG message's plaintext, or else a complaint as text. `run` does that with the keys of a folder. */
  decrypt(message: string, home: string, run: (home: string) => Promise<Buffer | string>): Promise<Buffer | string>;
}

/** It travels with the settings, and so reaches the renders that functions start. */
export const overseerOf = ({ settings }: { readonly settings: object }): Overseer | undefined =>
  (settings as { overseer?: Overseer }).overseer;
