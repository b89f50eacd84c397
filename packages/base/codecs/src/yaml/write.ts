import type { Loose } from '@saltern/values';
import {
  isCollection,
  MAX_NESTING,
  type Mapping,
  OrderedMapping,
  sortedEntries,
  TOO_DEEP,
  toWritable,
  UserError,
  type Value,
} from '@saltern/values';
import { Page } from './page.ts';
import { type ScalarStyle, writeScalar } from './write-scalar.ts';

export interface YamlOptions {
  /** Brackets for every collection, for none (the default), or for those that hold only scalars. */
  readonly flow?: boolean | 'leaves';
  /** True by default. With `unordered`, an `OrderedMapping` stays as it is. */
  readonly sortKeys?: boolean | 'unordered';
  /** From 2, the default, to 9. */
  readonly indent?: number;
  /** The column after which a line is wrapped where it can be: 80 by default, and never if negative. */
  readonly width?: number;
  /** Whether what is not ASCII is written as it is. By default it is escaped. */
  readonly allowUnicode?: boolean;
  /** Whether a list under a key is indented. By default its dashes stand right below the key. */
  readonly indentLists?: boolean;
  /** The style for every scalar that it can hold. */
  readonly style?: ScalarStyle;
  /** Whether to write `---` first, and `...` last. */
  readonly explicitStart?: boolean;
  readonly explicitEnd?: boolean;
}

const LONGEST_SIMPLE_KEY = 128;

const sizeOf = (collection: Value[] | Mapping): number =>
  collection instanceof Map ? collection.size : collection.length;

/** Any other key is written after a `?`. */
function isSimpleKey(key: Value): boolean {
  if (typeof key === 'string')
    return !/[\n\r\x85\u2028\u2029]/.test(key) && Buffer.byteLength(key) <= LONGEST_SIMPLE_KEY;
  return isCollection(key) ? sizeOf(key) === 0 : !(key instanceof Uint8Array && key.length > 0);
}

class Writer {
  readonly page: Page;
  private readonly step: number;
  private depth = 0;

  constructor(private readonly options: YamlOptions) {
    const { indent = 2, width = 80 } = options;
    this.step = indent >= 2 && indent <= 9 ? indent : 2;
    this.page = new Page(width < 0 ? Number.POSITIVE_INFINITY : width > this.step * 2 ? width : 80);
  }

  /** `parent` is the indentation of the enclosing collection, and -1 at the top. */
  node(value: Value, parent: number, inFlow: boolean, isKey = false): void {
    const { page, step, options } = this;
    const indent = Math.max(parent, 0) + step;
    if (!isCollection(value)) {
      writeScalar(page, value, {
        indent,
        step,
        inFlow,
        isKey,
        allowUnicode: options.allowUnicode ?? false,
        style: options.style,
      });
      return;
    }
    if (++this.depth > MAX_NESTING) throw new UserError(TOO_DEEP);
    if (inFlow || this.wantsFlow(value)) {
      if (value instanceof Map) this.flowMapping(value, indent);
      else this.flowList(value, indent);
    } else if (value instanceof Map) this.blockMapping(value, parent < 0 ? 0 : indent);
    else this.blockList(value, parent < 0 ? 0 : page.inMargin || options.indentLists ? indent : parent);
    this.depth--;
  }

  private wantsFlow(collection: Value[] | Mapping): boolean {
    const { flow, style } = this.options;
    if (flow === true || sizeOf(collection) === 0) return true;
    if (flow !== 'leaves' || style) return false;
    const children = collection instanceof Map ? [...collection.keys(), ...collection.values()] : collection;
    return !children.some((child) => isCollection(child) || child instanceof Uint8Array);
  }

  private entries(mapping: Mapping): [Value, Value][] {
    const { sortKeys } = this.options;
    const keepsOrder = sortKeys === false || (sortKeys === 'unordered' && mapping instanceof OrderedMapping);
    return keepsOrder ? [...mapping] : sortedEntries(mapping);
  }

  private startFlowEntry(index: number, indent: number): void {
    if (index > 0) this.page.append(',');
    if (this.page.isFull) this.page.moveTo(indent);
  }

  private flowList(items: readonly Value[], indent: number): void {
    this.page.openBracket('[');
    items.forEach((item, index) => {
      this.startFlowEntry(index, indent);
      this.node(item, indent, true);
    });
    this.page.append(']');
  }

  private flowMapping(mapping: Mapping, indent: number): void {
    const { page } = this;
    page.openBracket('{');
    this.entries(mapping).forEach(([key, item], index) => {
      this.startFlowEntry(index, indent);
      if (isSimpleKey(key)) {
        this.node(key, indent, true, true);
        page.append(':');
      } else {
        page.token('?');
        this.node(key, indent, true);
        if (page.isFull) page.moveTo(indent);
        page.token(':');
      }
      this.node(item, indent, true);
    });
    page.append('}');
  }

  private blockList(items: readonly Value[], indent: number): void {
    for (const item of items) {
      this.page.marginSign('-', indent);
      this.node(item, indent, false);
    }
  }

  private blockMapping(mapping: Mapping, indent: number): void {
    const { page } = this;
    for (const [key, item] of this.entries(mapping)) {
      if (isSimpleKey(key)) {
        page.moveTo(indent);
        this.node(key, indent, false, true);
        page.append(':');
      } else {
        page.marginSign('?', indent);
        this.node(key, indent, false);
        page.marginSign(':', indent);
      }
      this.node(item, indent, false);
    }
  }
}

/** Writes YAML as PyYAML does over libyaml, which is what Salt's users have in their files. Ends in a newline. */
export function toYaml(value: Loose, options: YamlOptions = {}): string {
  const writer = new Writer(options);
  if (options.explicitStart) writer.page.token('---');
  writer.node(toWritable(value), -1, false);
  writer.page.moveTo(0);
  return writer.page.text + (options.explicitEnd ? '...\n' : '');
}
