/** One finding of `saltern check`, or one test of `saltern test`. */
export interface Outcome {
  readonly status: 'passed' | 'failed' | 'skipped';
  /** A key of the report's `rules`. */
  readonly rule: string;
  /** What a list of tests calls it. It should not change when lines move. */
  readonly name: string;
  /** Absolute, or relative to the current folder. */
  readonly file: string;
  readonly line?: number;
  readonly message?: string;
  /** How SARIF ranks it. By default a failure is an error, and SARIF leaves the rest out. */
  readonly level?: 'error' | 'warning' | 'note';
  readonly durationMs?: number;
}

export interface CiReport {
  /** The command, such as `saltern check`. */
  readonly tool: string;
  /** A sentence for each rule. */
  readonly rules: Readonly<Record<string, string>>;
  readonly outcomes: readonly Outcome[];
}

/** Without what XML 1.0 cannot hold even as a reference, or what would drive the terminal that shows a report. */
export const printable = (text: string): string =>
  text.replace(/\r\n?/g, '\n').replace(/[^\P{Cc}\n\t]|[\p{Cs}\ufffe\uffff]/gu, '\ufffd');
