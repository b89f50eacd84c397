import { compareText, errorCode, messageOf, type Place, UserError } from '@saltern/values';

export type Severity = 'error' | 'warning' | 'undecided';

export type FindingKind =
  | 'setting'
  | 'renderer'
  | 'syntax'
  | 'function'
  | 'state'
  | 'argument'
  | 'filter'
  | 'python'
  | 'extension'
  | 'include'
  | 'source'
  | 'requisite'
  | 'secret';

export interface Finding {
  /** An error would not run, a warning would run differently or is risky, and the rest only a run can tell. */
  readonly severity: Severity;
  readonly kind: FindingKind;
  readonly file: string;
  readonly line?: number;
  /** What it is about: a function, a setting, an SLS. */
  readonly subject?: string;
  readonly message: string;
}

export interface Observation {
  readonly kind: FindingKind;
  readonly place: Place | undefined;
  readonly subject?: string;
  readonly message: string;
  readonly hint?: string;
}

/** Each finding once, however many ways lead to its line. */
export class Findings {
  private readonly found = new Map<string, Finding>();

  add(severity: Severity, { kind, place, subject, message, hint }: Observation): void {
    const whole = hint ? `${message.replace(/\.$/, '')}. ${hint}` : message;
    const finding = { severity, kind, file: place?.file ?? '', line: place?.line, subject, message: whole };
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
    this.add('error', { kind, place: place ?? error.place, message, hint: error.hint });
  }

  sorted(): Finding[] {
    return [...this.found.values()].sort((a, b) => compareText(a.file, b.file) || (a.line ?? 0) - (b.line ?? 0));
  }
}
