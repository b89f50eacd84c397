import type { Jinja } from '@saltern/template';

/** Stands in the text for whatever a minion's own values would put there. It is a plain word to YAML. */
export const UNKNOWN = 'saltern0unknown';

/** Unknown text alone, or where a line's indent and dash would be. */
const SHAPELESS = new RegExp(String.raw`^\s*${UNKNOWN}(?:(?:\s*${UNKNOWN})*\s*$| \S+: \S)`);

/** A branch or a loop's body that text was written in. */
export interface Condition {
  readonly body: Jinja.Body;
  readonly isByGrain: boolean;
}

export interface Line {
  text: string;
  file: string;
  line: number;
  /** From the outermost in. */
  conditions: readonly Condition[];
  /** It is pieced together from parts that may never come together. */
  isMixed: boolean;
  /** Unknown text stood here alone, which may be any number of lines. */
  isGap: boolean;
}

export interface Pen {
  readonly file: string;
  readonly line: number;
  readonly conditions: readonly Condition[];
}

/** Whether one of the two is written whenever the other is. */
export const goTogether = (a: readonly Condition[], b: readonly Condition[]): boolean =>
  a.every(({ body }, depth) => depth >= b.length || b[depth]?.body === body);

/** The lines of one sketch of a template, each with where it was written. */
export class Page {
  private readonly lines: Line[] = [];
  private mayBreak = false;

  /** An import's text is never read, and may be a megabyte of data. */
  constructor(private readonly isKept = true) {}

  /** Before a call. In `{{- more() }}` on a line of its own, the macro is likely to bring back the line break. */
  expectLines({ file, line }: Pen): void {
    const last = this.lines.at(-1);
    this.mayBreak ||= last !== undefined && last.text.trim() !== '' && last.file === file && last.line < line;
  }

  /** `advances`: the text is the template's own, so its lines are the template's too. */
  write(text: string, pen: Pen, advances: boolean): void {
    if (!this.isKept) return;
    const before = this.lines.at(-1);
    const isBroken = this.mayBreak && text === UNKNOWN;
    if (text !== '') this.mayBreak = false;
    if (isBroken && before) {
      before.isMixed ||= !before.text.endsWith(':');
      this.write(`\n${text}`, pen, false);
      return;
    }
    for (const [index, part] of text.split('\n').entries()) {
      const line = pen.line + (advances ? index : 0);
      if (index > 0 || this.lines.length === 0)
        this.lines.push({ ...pen, text: '', line, isMixed: false, isGap: false });
      const last = this.lines.at(-1) as Line;
      if (part.trim() !== '') {
        if (last.text.trim() === '') Object.assign(last, pen, { line });
        last.isMixed ||= !goTogether(last.conditions, pen.conditions);
        if (pen.conditions.length > last.conditions.length) last.conditions = pen.conditions;
      }
      last.text += part;
    }
  }

  finish(): Line[] {
    return this.lines.map((line) =>
      SHAPELESS.test(line.text) ? { ...line, text: line.text.replace(/\S.*/, ''), isGap: true } : line,
    );
  }
}
