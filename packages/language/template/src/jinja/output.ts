import type { Origin as DataOrigin, Masks } from '../provenance/masks.ts';
import { checkTextLength } from './limits.ts';
import type { Template } from './template.ts';

export interface Origin {
  readonly template: Template;
  readonly line: number;
}

interface Piece extends Origin {
  readonly text: string;
  /** Template data, whose lines follow those of the source. */
  readonly isLiteral: boolean;
  /** The output of the macro or block that this piece was made from. */
  readonly inner?: Output;
}

function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** Past this many pieces, origins would take more memory than they are worth. */
const MOST_PIECES = 500_000;

/** Rendered text that knows which template line wrote each of its lines. */
export class Output {
  text = '';
  /** Once data has been written: the text's masked form, and the least trusted origin of that data. */
  private data: { masked: string; origin: DataOrigin } | undefined;
  private readonly pieces: Piece[] = [];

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
    let first = 1;
    let blank: Origin | undefined;
    for (const piece of this.pieces) {
      if (first > line) break;
      const breaks = countLines(piece.text);
      const offset = line - first;
      first += breaks;
      if (offset > breaks) continue;
      // A filter such as `indent` keeps a macro's lines. One that changes their number leaves only the call's line.
      const inner =
        piece.inner && countLines(piece.inner.text) === breaks ? piece.inner.originOf(offset + 1) : undefined;
      const origin = inner ?? { template: piece.template, line: piece.line + (piece.isLiteral ? offset : 0) };
      if (piece.text.split('\n', offset + 1)[offset]?.trim()) return origin;
      blank = origin;
    }
    return blank;
  }
}
