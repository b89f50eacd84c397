/** YAML text that is being written, with what decides where the next line break or space goes. */
export class Page {
  text = '';
  column = 0;
  /** Whether the line holds nothing yet but indentation and the signs `-`, `?` and `:`, after which a block may start. */
  inMargin = true;
  private needsSpace = false;

  constructor(private readonly width: number) {}

  get isFull(): boolean {
    return this.column > this.width;
  }

  /** Adds to the token that is being written. */
  append(text: string): void {
    this.text += text;
    this.column += text.length;
    this.inMargin = false;
    this.needsSpace = true;
  }

  /** Starts a token. */
  token(text: string): void {
    this.append(this.needsSpace ? ` ${text}` : text);
  }

  openBracket(bracket: string): void {
    this.token(bracket);
    this.needsSpace = false;
  }

  marginSign(sign: string, indent: number): void {
    this.moveTo(indent);
    this.token(sign);
    this.inMargin = true;
  }

  newLine(): void {
    this.text += '\n';
    this.column = 0;
    this.inMargin = true;
    this.needsSpace = false;
  }

  /** Goes to a column, on this line if its margin has not passed it. */
  moveTo(indent: number): void {
    if (!this.inMargin || this.column > indent || (this.column === indent && this.needsSpace)) this.newLine();
    this.text += ' '.repeat(indent - this.column);
    this.column = indent;
    this.needsSpace = false;
  }
}
