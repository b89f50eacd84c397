/** Where in a user's file something is. Lines and columns count from 1. */
export interface Place {
  readonly file?: string;
  readonly line?: number;
  readonly column?: number;
  /** The text of that line, as the user wrote it. */
  readonly source?: string;
  /** Where an expression that starts on `line` ends, if that is further down. */
  readonly lastLine?: number;
  /** For a line of a macro: the place that printed its text. */
  readonly calledFrom?: Place;
}

export interface UserErrorOptions {
  readonly place?: Place;
  /** What to do about it, as a sentence. */
  readonly hint?: string;
  readonly cause?: unknown;
}

/** What follows the line at fault in an excerpt, as in Salt. */
export const LINE_MARK = '    <======================';

/** A fault in the user's input or machine. It is shown without a stack trace, which is kept for bugs of ours. */
export class UserError extends Error {
  readonly place?: Place;
  readonly hint?: string;

  constructor(message: string, { place, hint, cause }: UserErrorOptions = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.place = place;
    this.hint = hint;
  }

  /** Whether the message itself shows the line of `place`. */
  get quotesSource(): boolean {
    return this.place?.source !== undefined && this.message.includes(`${this.place.source}${LINE_MARK}`);
  }
}

/** `undefined` when the input does not suit what is tried. A bug of ours is still thrown. */
export function unlessUserError<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** `undefined` whatever goes wrong, for a call whose every failure means the same. */
export function unlessThrown<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}

/** The code of an error from the operating system, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** An error in one piece for a person: `file:line: cause. Hint`, then the source line. */
export function describeError(error: unknown): string {
  if (error instanceof UserError) {
    const { file, line, source } = error.place ?? {};
    const where = file === undefined ? line && `line ${line}` : [file, line].filter(Boolean).join(':');
    const cause = error.hint ? `${error.message.replace(/\.$/, '')}. ${error.hint}` : error.message;
    const shown = source?.trim() && !error.quotesSource ? `\n    ${source.trim()}` : '';
    return `${where ? `${where}: ` : ''}${cause}${shown}`;
  }
  const fromSystem = error instanceof Error && 'syscall' in error;
  return error instanceof Error && !fromSystem ? (error.stack ?? error.message) : messageOf(error);
}
