export const OUTPUT_LIMIT_BYTES = 32 * 1024 * 1024;

export const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** A daemon or a cron job may have been started with a PATH that lacks the system's own folders. */
export function withSystemFolders(path: string | undefined): string {
  return [...new Set(`${path ?? ''}:${SYSTEM_PATH}`.split(':'))].filter(Boolean).join(':');
}

export interface CommandOptions {
  readonly cwd?: string;
  /** Laid over the minion's environment; `undefined` removes a variable. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Starts from an empty environment, not the minion's. */
  readonly cleanEnv?: boolean;
  readonly stdin?: string | Uint8Array;
  /** For the command to read from descriptor 3: what must be neither an argument nor its standard input. */
  readonly privateInput?: string;
  /** Runs as this user, with that user's groups, home and login variables, and none of the minion's environment. */
  readonly user?: string;
  readonly group?: string;
  readonly umask?: number;
  /** Ends the command's whole process group. */
  readonly timeoutMs?: number;
  /** Standard error goes into `stdout`, in the order written. */
  readonly mergeOutput?: boolean;
  /** Of the output, by one of Python's names. UTF-8 unless given; `latin1` is byte for byte. */
  readonly encoding?: string;
  /** So a shell that only tests a file need not be started. The pid is then 0. */
  readonly needsOnlyStatus?: boolean;
}

export interface CommandResult {
  readonly pid: number;
  /** The exit status, or minus the number of the signal that ended the command. */
  readonly status: number;
  readonly stdout: string;
  readonly stderr: string;
  readonly timedOut: boolean;
  /** An output was longer than the limit, and has a note in place of its middle. */
  readonly truncated: boolean;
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
  /** Starts a command that outlives the job, drops its output, and gives its pid. */
  launch(argv: readonly string[], options?: Omit<CommandOptions, 'timeoutMs' | 'mergeOutput'>): Promise<number>;
}
