import type { Mapping, Value } from '@saltern/data';

export interface PillarRequest {
  readonly saltenv?: string;
  readonly pillarenv?: string;
  /** `pillar=` from the command line, merged over the result. */
  readonly override?: Mapping;
}

/** The minion's own sealing key. */
export interface Secrets {
  seal(plaintext: string): Promise<string>;
  /**
   * Replaces each token in the text by its plaintext, which `onOpened` is told of, so that it can be redacted.
   * For the engine alone. Throws a `UserError` for a token that does not open.
   */
  open(text: string, onOpened: (plaintext: string) => void): Promise<string>;
}

/** What only a master can do for a minion. */
export interface MasterServices {
  sendEvent(tag: string, data: Value): Promise<void>;
  /** Says which state the job has reached. It is sent when it can be, and never waited for. */
  reportProgress(progress: { readonly state: string; readonly done: number; readonly total: number }): void;
}
