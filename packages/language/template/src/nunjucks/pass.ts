import { toJson, toYaml } from '@saltern/codecs';
import { isCollection, type Mapping, type Place, UserError, type Value } from '@saltern/values';
import nunjucks, { type Template } from 'nunjucks';
import { mask, type Origin } from '../provenance/masks.ts';
import type { Provenance } from '../provenance/provenance.ts';
import { mapTexts } from '../provenance/texts.ts';
import type { Compiled } from './compile.ts';
import { argumentsOf, dataOf, viewOf } from './values.ts';

/** What a pass asks of the world. Both throw where they have no answer yet. */
export interface Answers {
  call(index: number, name: string, args: Value[], kwargs: Mapping): Value;
  /** `parent` is the file that names it. */
  file(name: string, parent?: string): Compiled | undefined;
}

export interface Piece {
  readonly text: string;
  readonly masked: string;
  readonly place: Place;
  /** It stands in the template as it is, so that its further lines are the template's next ones. */
  readonly isVerbatim: boolean;
}

interface PassOptions {
  readonly variables: Mapping;
  readonly answers: Answers;
  readonly provenance?: Provenance;
  /** Whose word a text counts as that the template has computed. Absent when no parser will read the output. */
  readonly computed?: Origin;
}

type Serialize = (value: Value) => string;

const asJson: Serialize = (value) => toJson(value, { ensureAscii: false });
const asYaml: Serialize = (value) =>
  toYaml(value, { flow: true, allowUnicode: true, sortKeys: 'unordered', width: -1 }).trimEnd();

/** They change only the blanks of a text, so what a macro has written stays the template's own through them. */
const LAYOUT_FILTERS = ['indent', 'trim'];

/** They pass a sealed value on whole, or only tidy the text around it. */
const TOKEN_FILTERS = ['json', 'dump', 'yaml', 'default', 'd', 'safe', 'string', 'indent'];

/** One run through a template, from fresh copies of its variables. The compiled code calls the public methods. */
export class Pass extends nunjucks.Environment {
  readonly pieces: Piece[] = [];
  place: Place = {};
  hasReadForeignText = false;
  /** The texts whose makers are known. Any other is computed. */
  private readonly maskedForms = new Map<string, string>();
  private calls = 0;

  constructor(private readonly options: PassOptions) {
    super([], { autoescape: false, dev: true });
    const salt = this.functionsUnder([]);
    this.globals = Object.setPrototypeOf(this.view(options.variables) as object, { ...this.globals, salt });
    for (const name of ['json', 'dump']) this.addFilter(name, this.serializer(asJson));
    this.addFilter('yaml', this.serializer(asYaml));
    for (const name of LAYOUT_FILTERS) this.addFilter(name, this.keepingMasks(this.getFilter(name)));
  }

  templateOf({ code, path, literals }: Compiled): Template {
    for (const text of literals) this.note(text);
    return new nunjucks.Template({ type: 'code', obj: code }, this, path, true);
  }

  getTemplate(
    name: unknown,
    _isEager: boolean,
    parent: string | undefined,
    mayMiss: boolean,
    use: (error: null, template: unknown) => void,
  ): void {
    const file = this.options.answers.file(String(name), parent);
    if (!file && !mayMiss) throw new UserError(`there is no template '${name}'`);
    use(
      null,
      file
        ? this.templateOf(file)
        : { render: (_context: unknown, _frame: unknown, done: typeof use) => done(null, '') },
    );
  }

  override getFilter(name: string): (...args: unknown[]) => unknown {
    const filter = super.getFilter(name);
    if (TOKEN_FILTERS.includes(name)) return filter;
    const refuse = (item: unknown): unknown => this.refusingTokens(item, `the filter ${name}`);
    return function (this: unknown, item, ...args) {
      if (name === 'sort' && Array.isArray(item)) item.forEach(refuse);
      // What a macro has written may be trimmed, but not the sealed value itself.
      if (name !== 'trim' || !/\s/.test(String(item))) refuse(item);
      return filter.call(this, item, ...args);
    };
  }

  /** The library would work on a sealed value's token, and not on its secret. */
  refusingTokens(item: unknown, work: string, file = this.place.file, line = this.place.line): unknown {
    const isText = typeof item === 'string' || item instanceof nunjucks.runtime.SafeString;
    if (!isText || !this.options.provenance?.marks.holdsToken(String(item))) return item;
    this.place = { file, line };
    throw new UserError(`${work} cannot work on a sealed value, as it can in Jinja`);
  }

  reach(file: string | undefined, line: number): void {
    this.place = { file, line };
  }

  defined(item: unknown, spelling: string, file: string | undefined, line: number): unknown {
    if (item !== undefined) return item;
    this.reach(file, line);
    throw new UserError(`'${spelling}' is undefined`);
  }

  write(text: string, file: string | undefined, line: number): string {
    this.pieces.push({ text, masked: text, place: { file, line }, isVerbatim: true });
    return text;
  }

  print(item: unknown, file: string | undefined, line: number): string {
    this.reach(file, line);
    const value = dataOf(item);
    const isData = value === null || isCollection(value);
    const text = isData ? this.serialize(value, asJson) : String(value);
    const masked = typeof value === 'number' ? text : this.maskedOf(text);
    this.pieces.push({ text, masked, place: this.place, isVerbatim: false });
    return text;
  }

  /** What a macro or a block has written since `start` is a value now, and no output until it is printed. */
  enclose(start: number, result: unknown): unknown {
    const own = this.pieces.splice(start);
    const text = own.map((piece) => piece.text).join('');
    if (own.length > 0 && text === String(result)) this.maskedForms.set(text, own.map(({ masked }) => masked).join(''));
    return result;
  }

  private view(value: Value): unknown {
    return viewOf(value, (text) => {
      this.hasReadForeignText ||= this.options.provenance?.masks.originOf(text) === 'foreign';
      this.note(text);
    });
  }

  private note(text: string): void {
    const { provenance, computed } = this.options;
    if (provenance && computed) this.maskedForms.set(text, provenance.masks.maskedOf(text));
  }

  private maskedOf(text: string): string {
    const { computed, provenance } = this.options;
    if (!computed) return text;
    // A minion can send the very text that a macro writes.
    if (provenance?.masks.originOf(text) === 'foreign') return provenance.masks.maskedOf(text);
    return this.maskedForms.get(text) ?? mask(text, computed);
  }

  private serialize(value: Value, write: Serialize): string {
    const marks = this.options.provenance?.marks;
    const sealed = mapTexts(value, (each) => (marks?.holdsToken(each) ? marks.serialized(each) : each));
    const text = write(sealed);
    if (this.options.computed) this.maskedForms.set(text, write(mapTexts(sealed, (each) => this.maskedOf(each))));
    return text;
  }

  private serializer(write: Serialize): (item: unknown, ...more: unknown[]) => string {
    return (item, ...more) => {
      if (more.length > 0) throw new UserError('the filters json, dump and yaml take no arguments');
      return this.serialize(dataOf(item), write);
    };
  }

  private keepingMasks(filter: (...args: unknown[]) => unknown): typeof filter {
    return (item, ...args) => {
      const result = filter(item, ...args);
      const masked = this.maskedForms.get(String(item));
      if (masked !== undefined) this.maskedForms.set(String(result), String(filter(masked, ...args)));
      return result;
    };
  }

  /** Both `salt['cmd.run']` and `salt.cmd.run`. */
  private functionsUnder(path: readonly string[]): unknown {
    const name = path.join('.');
    if (!name.includes('.')) return new Proxy({}, { get: (_, key) => this.functionsUnder([...path, String(key)]) });
    return (...given: unknown[]): unknown => {
      const { args, kwargs } = argumentsOf(given);
      return this.view(this.options.answers.call(this.calls++, name, args, kwargs));
    };
  }
}
