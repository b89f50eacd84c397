/** Who asked for the jobs and runs that reactions start. */
export const REACTOR_USER = 'Reactor';

/** An event with the config's entries that its tag fits, for the process that renders them. */
export type ReactorTask = {
  readonly tag: string;
  /** Packed. */
  readonly data: Uint8Array;
  readonly entries: readonly string[];
  /** Signs the runners that its templates call. */
  readonly jid: string;
};
