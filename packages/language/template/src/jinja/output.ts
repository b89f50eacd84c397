import type { Origin as DataOrigin, Masks } from '../provenance/masks.ts';
import { checkTextLength } from './limits.ts';
import type { Template } from './template.ts';

export interface Origin {
  readonly template: Template;
  readonly line: number;
  readonly lastLine?: number;
  readonly calledFrom?: Origin;
}

interface Piece extends Origin {
  readonly text: string;
  /** Template data, whose lines follow those of the source. */
  readonly isLiteral: boolean;
  /** The output of the macro or block that this piece was made from. */
  readonly inner?: Output;
}

const calledFrom = (origin: Origin, call: Origin): Origin => ({
  ...origin,
  calledFrom: origin.calledFrom ? calledFrom(origin.calledFrom, call) : call,
});

/** Past this many pieces, origins would take more memory than they are worth. */
const MOST_PIECES = 500_000;

/** Rendered text that knows which template line wrote each of its lines. */
export class Output {
  text = '';
  /** Once data has been written: the text's masked form, and the least trusted origin of that data. */
  private data: { masked: string; origin: DataOrigin } | undefined;
  private readonly pieces: Piece[] = [];
  private origins?: { readonly pieces: number; readonly byLine: readonly Origin[] };

  constructor(private readonly masks: Masks | undefined) {}

  get masked(): string {
    return this.data?.masked ?? this.text;
  }

  /** The text, for a template to go on working with. */
  asValue(): string {
    if (this.data) this.masks?.addMixed(this.text, this.data.masked, this.data.origin);
    return this.text;
  }

  write(text: string, template: Template, line: number, isLiteral: boolean, inner?: Output): void {
    const origin = isLiteral ? undefined : this.masks?.originOf(text);
    if (origin) {
      const masked = this.masked + this.masks?.maskedOf(text);
      this.data = { masked, origin: this.data?.origin === 'foreign' ? 'foreign' : origin };
    } else if (this.data) this.data.masked += text;
    this.text += text;
    checkTextLength(this.text.length);
    if (this.pieces.length < MOST_PIECES) this.pieces.push({ text, template, line, isLiteral, inner });
  }

  /** A line belongs to the piece that wrote its first visible character. */
  originOf(line: number): Origin | undefined {
    return this.originsByLine()[line - 1];
  }

  private originsByLine(): readonly Origin[] {
    if (this.origins?.pieces === this.pieces.length) return this.origins.byLine;
    const byLine: Origin[] = [];
    let [at, isTaken] = [0, false];
    for (const [index, { text, template, line, isLiteral, inner }] of this.pieces.entries()) {
      const lines = text.split('\n');
      // A filter such as `indent` keeps a macro's lines. One that changes their number leaves only the call's line.
      const within = inner?.text.split('\n').length === lines.length ? inner.originsByLine() : [];
      const next = this.pieces[index + 1];
      const endsAtNext = next?.isLiteral && next.template === template && next.line > line && next.text[0] === '\n';
      const printed = { template, line, lastLine: endsAtNext ? next.line : undefined };
      for (const [offset, part] of lines.entries()) {
        if (offset > 0) [at, isTaken] = [at + 1, false];
        if (isTaken) continue;
        isTaken = part.trim() !== '';
        const own = isLiteral ? { template, line: line + offset } : printed;
        byLine[at] = within[offset] ? calledFrom(within[offset], own) : own;
      }
    }
    this.origins = { pieces: this.pieces.length, byLine };
    return byLine;
  }
}
