import { type Mapping, str, UserError, type Value } from '@saltern/values';

/** What Salt's own exceptions say is meant for the user, and needs no traceback. */
const JOB_WORDING: Readonly<Record<string, (fun: string) => string>> = {
  CommandExecutionError: () => 'ERROR',
  SaltInvocationError: (fun) => `ERROR executing '${fun}'`,
  CommandNotFoundError: (fun) => `Command required for '${fun}' not found`,
};

/** An exception of a user's Python. The message has the file and line, unless it was raised to tell the user. */
export class PythonError extends UserError {
  readonly traceback: string;
  readonly raisedAt?: { readonly file: string; readonly line: number };
  /** The exception's own words, with their place. */
  readonly located: string;
  /** The same with the words first, to follow Salt's own. */
  readonly reason: string;
  private readonly wording?: (fun: string) => string;

  constructor(fault: Mapping) {
    const kinds = fault.get('kinds') as string[];
    const [file, line] = (fault.get('place') ?? []) as [string?, number?];
    const words = str(fault.get('message') as Value);
    const wording = Object.entries(JOB_WORDING).find(([kind]) => kinds.includes(kind))?.[1];
    const located = `${file === undefined ? '' : `${file}:${line}: `}${kinds[0]}: ${words}`;
    super(wording ? words : located);
    this.traceback = fault.get('traceback') as string;
    this.raisedAt = file === undefined ? undefined : { file, line: line ?? 1 };
    this.located = located;
    this.reason = `${words} (${kinds[0]}${file === undefined ? '' : ` at ${file}:${line}`})`;
    this.wording = wording;
  }

  /** What a job returns when its function raised this. */
  jobReturn(fun: string): string {
    if (this.wording) return `${this.wording(fun)}: ${this.message}`;
    return `The minion function caused an exception: ${this.traceback}`;
  }
}
