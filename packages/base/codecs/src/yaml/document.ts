import { MAX_NESTING, type Mapping, OrderedMapping, obtain, repr, TOO_DEEP, type Value } from '@saltern/values';
import { Cursor, QUOTE_HINT } from './cursor.ts';
import { typePlain } from './scalar-types.ts';
import { constructorFor, STANDARD_TAG_PREFIX } from './tags.ts';

/** How many characters aliases may add to a document, were they all written out. */
const MAX_ALIAS_EXPANSION = 16 * 1024 * 1024;

const ANCHOR_NAME = /[&*]([\w-]+)(?![^ \t\n?:,\]}%@`])/y;
const TAG = /(?:!<([^>\s]+)>|(![\w-]*!|!)([\w;/?:@&=+$.%!~*'()-]*))(?![^ \t\n,])/y;

/** For each list and mapping, the offset of each of its entries. */
export type EntryOffsets = Map<Value, Map<Value, number>>;

export interface DocumentOptions {
  readonly file?: string;
  readonly duplicateKeys?: 'refuse' | 'last';
  readonly ordered?: boolean;
  readonly octal?: boolean;
  readonly offsets?: EntryOffsets;
}

/** The anchor and the tag before a node. */
export interface Properties {
  readonly start: number;
  anchor?: { readonly name: string; readonly expansionBefore: number; readonly deepestBefore: number };
  tag?: string;
}

interface Anchored {
  readonly start: number;
  /** Missing until the node has been read to its end. */
  node?: { readonly value: Value; readonly length: number; readonly height: number };
}

/** A mapping that is being read. */
export interface OpenMapping {
  readonly start: number;
  readonly entries: Mapping;
  merged?: Mapping;
}

/** A document that is being read: gives meaning to the nodes that the block and flow readers find. */
export class Document extends Cursor {
  readonly tagPrefixes = new Map([
    ['!', '!'],
    ['!!', STANDARD_TAG_PREFIX],
  ]);
  private readonly anchors = new Map<string, Anchored>();
  /** Equal floats or bytes must be one object to be one key. */
  private readonly objectKeys = new Map<string, Value>();
  private depth = 0;
  private deepest = 0;
  private expansion = 0;

  constructor(
    text: string,
    private readonly options: DocumentOptions,
  ) {
    super(text, options.file);
  }

  descend(): void {
    if (++this.depth > this.deepest) this.deepest = this.depth;
    if (this.depth > MAX_NESTING) throw this.badToken(TOO_DEEP);
  }

  ascend(): void {
    this.depth--;
  }

  /** Reads an anchor and a tag, in either order, adding them to any that were read before. */
  readProperties(earlier?: Properties): Properties | undefined {
    let properties = earlier;
    for (let sign = this.text[this.at]; sign === '&' || sign === '!'; sign = this.text[this.at]) {
      properties ??= { start: this.at };
      if (sign === '&' ? properties.anchor : properties.tag) break;
      if (sign === '&') properties.anchor = this.openAnchor();
      else properties.tag = this.readTag();
      this.at = this.endOfBlanks(this.at);
    }
    return properties;
  }

  readAlias(): Value {
    const { at } = this;
    const name = this.readAnchorName();
    const anchored = this.anchors.get(name);
    if (!anchored) throw this.badToken(`found undefined alias ${repr(name)}`, { at, hint: QUOTE_HINT });
    if (!anchored.node) throw this.badToken(`found the alias ${repr(name)} inside its own anchor`, { at });
    this.expansion += anchored.node.length;
    if (this.expansion > MAX_ALIAS_EXPANSION) {
      throw this.badToken(`Aliases add more than ${MAX_ALIAS_EXPANSION / 1024 / 1024} million characters`, { at });
    }
    this.deepest = Math.max(this.deepest, this.depth + anchored.node.height);
    if (this.deepest > MAX_NESTING) throw this.badToken(TOO_DEEP, { at });
    return anchored.node.value;
  }

  /** What text without quotes or a tag means. */
  typed(text: string): Value {
    return typePlain(text, this.options.octal);
  }

  /** The value of a node that ends here. `isPlain` says that `content` is text that had no quotes. */
  complete(content: Value, isPlain: boolean, properties?: Properties): Value {
    if (!properties) return isPlain ? this.typed(content as string) : content;
    const { start, tag, anchor } = properties;
    const isTyped = tag === '!' ? typeof content === 'string' && content !== '' : isPlain;
    const value = tag && tag !== '!' ? this.construct(tag, content, start) : this.complete(content, isTyped);
    if (anchor) {
      const length = this.at - start + this.expansion - anchor.expansionBefore;
      this.anchors.set(anchor.name, { start, node: { value, length, height: this.deepest - this.depth } });
      this.deepest = Math.max(this.deepest, anchor.deepestBefore);
    }
    return value;
  }

  newMapping(): Mapping {
    return this.options.ordered ? new OrderedMapping() : new Map();
  }

  addItem(list: Value[], item: Value, at: number): void {
    if (this.options.offsets) this.noteOffset(list, list.length, at);
    list.push(item);
  }

  addEntry(mapping: OpenMapping, written: Value, value: Value, at: number): void {
    if (written === '<<' && this.text[at] === '<') {
      this.merge(mapping, value, at);
      return;
    }
    const key = typeof written === 'object' && written !== null ? this.objectKey(written, at) : written;
    if (mapping.entries.has(key) && this.options.duplicateKeys !== 'last') {
      const within = ['while constructing a mapping', mapping.start] as const;
      throw this.badStructure(`found conflicting ID '${typeof key === 'string' ? key : repr(key)}'`, { at, within });
    }
    mapping.entries.set(key, value);
    if (this.options.offsets) this.noteOffset(mapping.entries, key, at);
  }

  /** Merged keys come first, except those that the mapping sets itself. */
  closeMapping({ entries, merged }: OpenMapping): Mapping {
    if (!merged) return entries;
    for (const [key, value] of entries) {
      merged.delete(key);
      merged.set(key, value);
    }
    const { offsets } = this.options;
    offsets?.set(merged, offsets.get(entries) ?? new Map());
    return merged;
  }

  private merge(mapping: OpenMapping, value: Value, at: number): void {
    mapping.merged ??= this.newMapping();
    for (const source of Array.isArray(value) ? value.toReversed() : [value]) {
      if (!(source instanceof Map)) {
        const within = ['while constructing a mapping', mapping.start] as const;
        const found = Array.isArray(source) ? 'sequence' : 'scalar';
        throw this.badStructure(`expected a mapping or list of mappings for merging, but found ${found}`, {
          at,
          within,
        });
      }
      for (const [key, item] of source) mapping.merged.set(key, item);
    }
  }

  private objectKey(key: Value, at: number): Value {
    if (key instanceof Map) {
      const hint = 'A mapping cannot be a key. Was Jinja meant to render this?';
      throw this.badStructure('Invalid YAML, possible double curly-brace', { at, hint });
    }
    if (Array.isArray(key)) throw this.badStructure('found unacceptable key: a list', { at, hint: QUOTE_HINT });
    const printed = repr(key);
    return obtain(this.objectKeys, printed, () => key);
  }

  private noteOffset(collection: Value, key: Value, at: number): void {
    const { offsets } = this.options;
    offsets?.set(collection, (offsets.get(collection) ?? new Map()).set(key, at));
  }

  private readAnchorName(): string {
    const name = this.take(ANCHOR_NAME)?.[1];
    if (name) return name;
    throw this.badToken('did not find expected alphabetic or numeric character', { hint: QUOTE_HINT });
  }

  private openAnchor(): Properties['anchor'] {
    const { at } = this;
    const name = this.readAnchorName();
    const first = this.anchors.get(name);
    if (first) {
      const within = ['first occurrence', first.start] as const;
      throw this.badStructure(`found duplicate anchor ${repr(name)}`, { at, within });
    }
    this.anchors.set(name, { start: at });
    const anchor = { name, expansionBefore: this.expansion, deepestBefore: this.deepest };
    this.deepest = this.depth;
    return anchor;
  }

  private readTag(): string {
    const { at } = this;
    const match = this.take(TAG);
    if (!match) throw this.badToken('did not find expected whitespace or line break', { hint: QUOTE_HINT });
    const [, verbatim, handle = '', suffix] = match;
    if (verbatim) return verbatim;
    const prefix = this.tagPrefixes.get(handle);
    if (prefix === undefined) throw this.badStructure('found undefined tag handle', { at, hint: QUOTE_HINT });
    return prefix + suffix;
  }

  private construct(tag: string, content: Value, at: number): Value {
    const construct = constructorFor(tag);
    if (!construct) {
      throw this.badStructure(`could not determine a constructor for the tag ${repr(tag)}`, { at, hint: QUOTE_HINT });
    }
    const value = construct(content);
    if (value === undefined) throw this.badStructure(`found a value that does not fit the tag ${repr(tag)}`, { at });
    return value;
  }
}
