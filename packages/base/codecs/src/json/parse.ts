import {
  float,
  integer,
  MAX_DOCUMENT_LENGTH,
  MAX_NESTING,
  type Mapping,
  placeAt,
  TOO_DEEP,
  TOO_LONG,
  UserError,
  type Value,
} from '@saltern/values';

const WHITE_SPACE = /[ \t\r\n]*/y;
const STRING_RUN = /[ !#-[\]-\uffff]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
const NUMBER = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?/y;
const LONGEST_INTEGER = 4300;
const WORDS: readonly (readonly [string, Value])[] = [
  ['true', true],
  ['false', false],
  ['null', null],
  ['NaN', Number.NaN],
  ['Infinity', Number.POSITIVE_INFINITY],
  ['-Infinity', Number.NEGATIVE_INFINITY],
];

/** `JSON.parse` would lose the order of numeric keys, the digits of large integers and the `.0` of whole floats. */
class JsonReader {
  private at = 0;

  constructor(
    private readonly text: string,
    private readonly file?: string,
  ) {}

  readDocument(): Value {
    if (this.text.length > MAX_DOCUMENT_LENGTH) throw this.fault(TOO_LONG);
    const value = this.readValue(0);
    if (this.peek() !== undefined) throw this.fault('Extra data');
    return value;
  }

  private readValue(depth: number): Value {
    const first = this.peek();
    if (first === '"') return this.readString();
    if (first === '[' || first === '{') {
      if (depth >= MAX_NESTING) throw this.fault(TOO_DEEP);
      this.at++;
      return first === '[' ? this.readList(depth + 1) : this.readMapping(depth + 1);
    }
    const word = WORDS.find(([spelling]) => this.text.startsWith(spelling, this.at));
    if (!word) return this.readNumber();
    this.at += word[0].length;
    return word[1];
  }

  private readNumber(): Value {
    NUMBER.lastIndex = this.at;
    const [digits, fraction, exponent] = NUMBER.exec(this.text) ?? [];
    if (digits === undefined) throw this.fault('Expecting value');
    if (digits.length > LONGEST_INTEGER) throw this.fault(`A number has more than ${LONGEST_INTEGER} digits`);
    this.at += digits.length;
    if (fraction || exponent) return float(Number(digits));
    return digits.length < 16 ? Number(digits) || 0 : integer(BigInt(digits));
  }

  private readString(): string {
    const start = this.at++;
    let isEscaped = false;
    for (this.skip(STRING_RUN); this.text[this.at] !== '"'; this.skip(STRING_RUN)) {
      if (this.at >= this.text.length) throw this.fault('Unterminated string starting at', start);
      if (this.text[this.at] !== '\\') throw this.fault('Invalid control character at');
      if (!this.skip(ESCAPE)) throw this.fault('Invalid \\escape');
      isEscaped = true;
    }
    this.at++;
    return isEscaped ? JSON.parse(this.text.slice(start, this.at)) : this.text.slice(start + 1, this.at - 1);
  }

  private readList(depth: number): Value {
    const items: Value[] = [];
    if (this.accept(']')) return items;
    do items.push(this.readValue(depth));
    while (this.accept(','));
    if (!this.accept(']')) throw this.fault("Expecting ',' delimiter");
    return items;
  }

  private readMapping(depth: number): Value {
    const entries: Mapping = new Map();
    if (this.accept('}')) return entries;
    do {
      if (this.peek() !== '"') throw this.fault('Expecting property name enclosed in double quotes');
      const key = this.readString();
      if (!this.accept(':')) throw this.fault("Expecting ':' delimiter");
      entries.set(key, this.readValue(depth));
    } while (this.accept(','));
    if (!this.accept('}')) throw this.fault("Expecting ',' delimiter");
    return entries;
  }

  private skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    const found = pattern.test(this.text);
    if (found) this.at = pattern.lastIndex;
    return found;
  }

  private peek(): string | undefined {
    if (this.text.charCodeAt(this.at) <= 0x20) this.skip(WHITE_SPACE);
    return this.text[this.at];
  }

  private accept(sign: string): boolean {
    const found = this.peek() === sign;
    if (found) this.at++;
    return found;
  }

  private fault(problem: string, at = this.at): UserError {
    const place = placeAt(this.text, at, this.file);
    return new UserError(`${problem}: line ${place.line} column ${place.column} (char ${at})`, { place });
  }
}

/** Reads JSON as Python does: `NaN` and `Infinity` are numbers, and a repeated key takes its last value. */
export function parseJson(text: string, { file }: { readonly file?: string } = {}): Value {
  return new JsonReader(text.replace(/^\ufeff/, ''), file).readDocument();
}
