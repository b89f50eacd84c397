/** The job's own process. */
export interface ProcessReader {
  readonly pid: number;
  /** The effective user and group. */
  readonly uid: number;
  readonly gid: number;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** The file of the command that is running. */
  readonly program: string;
  /** As Node names it, such as `x64`. It is that of the system's programs, which the kernel's need not be. */
  readonly architecture: string;
  umask(): number;
  cwd(): string;
  home(): string;
  temporaryFolder(): string;
}

export interface ProcessControl extends ProcessReader {
  /** For the rest of the job; `null` removes it. */
  setVariable(name: string, value: string | null): void;
  /** Signals any process, and tells whether there was one. */
  signal(pid: number, signal: number | string): boolean;
}
