import { compareText, errorCode, messageOf, type Place, UserError } from '@saltern/values';

export type Severity = 'error' | 'warning' | 'borrowed' | 'undecided';

export type FindingKind =
  | 'setting'
  | 'renderer'
  | 'syntax'
  | 'function'
  | 'state'
  | 'argument'
  | 'filter'
  | 'grain'
  | 'python'
  | 'extension'
  | 'include'
  | 'source'
  | 'requisite'
  | 'secret';

export interface Finding {
  /** An error would not run, a warning would run differently or is risky, and only a run can tell of `undecided`. */
  readonly severity: Severity;
  readonly kind: FindingKind;
  readonly file: string;
  readonly line?: number;
  /** What it is about: a function, a setting, an SLS. */
  readonly subject?: string;
  readonly message: string;
  /** For a name that Saltern lacks: the Salt that has it, or null if there was none to ask. */
  readonly borrow_from?: string | null;
}

export interface Observation {
  readonly kind: FindingKind;
  readonly place: Place | undefined;
  readonly subject?: string;
  readonly message: string;
  readonly hint?: string;
}

export type Found = ReadonlyMap<string, Finding>;

export const sorted = (found: Found): Finding[] =>
  [...found.values()].sort((a, b) => compareText(a.file, b.file) || (a.line ?? 0) - (b.line ?? 0));

/** Each finding once, however many ways lead to its line. */
export class Findings {
  found = new Map<string, Finding>();

  add(severity: Severity, { kind, place, subject, message, hint }: Observation, borrow_from?: string | null): void {
    const whole = hint ? `${message.replace(/\.$/, '')}. ${hint}` : message;
    const { file = '', line } = place ?? {};
    const finding = { severity, kind, file, line, subject, message: whole, borrow_from };
    this.found.set(JSON.stringify(finding), finding);
  }

  /** Takes the product's own complaint, without the excerpt that it may quote. A bug is thrown again. */
  addError(kind: FindingKind, error: unknown, place?: Place): void {
    if (!(error instanceof UserError)) {
      if (errorCode(error) === undefined) throw error;
      this.add('error', { kind, place, message: `It cannot be read: ${messageOf(error)}` });
      return;
    }
    const message = error.message
      .replace(/\n+---\n.*\n---/s, '')
      .replace(/; line \d+/, '')
      .replace(/\.?\n+/g, '. ');
    const at = place ?? error.place;
    // Salt's wording may be all that tells the line.
    const told = at?.file === error.place?.file ? /; line (\d+)/.exec(error.message)?.[1] : undefined;
    const line = at?.line ?? (told === undefined ? undefined : Number(told));
    this.add('error', { kind, place: at && { ...at, line }, message, hint: error.hint });
  }

  /** Gives what some work finds, in place of keeping it. */
  async apart<T>(work: () => Promise<T>): Promise<{ value: T; found: Found }> {
    const [outer, found] = [this.found, new Map<string, Finding>()];
    this.found = found;
    try {
      return { value: await work(), found };
    } finally {
      this.found = outer;
    }
  }

  take(found: Found): void {
    for (const [key, finding] of found) this.found.set(key, finding);
  }
}
