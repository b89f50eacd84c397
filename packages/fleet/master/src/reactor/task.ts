export { REACTOR_USER } from '@saltern/jobs';

/** An event with the config's entries that its tag fits, for the process that renders them. */
export type ReactorTask = {
  readonly tag: string;
  /** Packed. */
  readonly data: Uint8Array;
  readonly entries: readonly string[];
  /** Signs the runners that its templates call. */
  readonly jid: string;
};
