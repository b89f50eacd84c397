export interface CommandOptions {
  readonly cwd?: string;
  /** Laid over the minion's environment; `undefined` removes a variable. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  readonly stdin?: string | Uint8Array;
  /** Runs as this user, with that user's groups and home. */
  readonly user?: string;
  readonly group?: string;
  readonly umask?: number;
  /** Ends the command's whole process group. */
  readonly timeoutMs?: number;
}

export interface CommandResult {
  readonly pid: number;
  /** The exit status, or minus the number of the signal that ended the command. */
  readonly status: number;
  readonly stdout: string;
  readonly stderr: string;
  readonly timedOut: boolean;
}

/** Commands are argument lists and never pass through a shell. A missing program is a `UserError` that names it. */
export interface CommandReader {
  which(program: string): string | undefined;
  /** Runs a command that changes nothing, in the C locale. */
  query(argv: readonly string[], options?: CommandOptions): Promise<CommandResult>;
}

export interface CommandRunner extends CommandReader {
  /** Runs any command, in the C locale unless `env` says otherwise. A failing status is no error. */
  run(argv: readonly string[], options?: CommandOptions): Promise<CommandResult>;
}
