import { indentOf, type Line, linesOfText, type TextFile, textOf } from '@saltern/kit';
import { UserError } from '@saltern/values';

/** An option with the lines that continue its value or, without a key, any other line. */
interface Item {
  readonly key?: string;
  value: string;
  lines: (Line | string)[];
}

/** The options before the first header are a section without a name. */
interface Section {
  readonly name?: string;
  items: Item[];
}

const HEADER = /^\s*\[(.+?)\]\s*([;#].*)?$/;
const isComment = (text: string): boolean => /^\s*[#;]/.test(text);
const firstText = (item: Item | undefined): string => textOf(item?.lines[0] ?? '');
const isBlank = (item: Item | undefined): boolean => item !== undefined && firstText(item).trim() === '';
const other = (line: Line | string): Item => ({ value: '', lines: [line] });

/** An INI file that is edited in memory, and of which every line that is not edited stays as it is. */
export class IniDocument {
  private sections: Section[] = [{ items: [] }];

  constructor(
    file: TextFile,
    private readonly separator: string,
    /** No spaces stand around the separator of an option that is set. */
    private readonly isTight = false,
  ) {
    for (const line of file.lines) this.read(line);
  }

  lines(): (Line | string)[] {
    return this.sections.flatMap(({ items }) => items.flatMap(({ lines }) => lines));
  }

  sectionNames(): string[] {
    return [...new Set(this.sections.flatMap(({ name }) => name ?? []))];
  }

  has(section: string): boolean {
    return this.named(section).length > 0;
  }

  /** Of a repeated key, the last value. */
  options(section: string | undefined): Map<string, string> {
    const items = this.named(section).flatMap((found) => found.items);
    return new Map(items.flatMap(({ key, value }) => (key === undefined ? [] : [[key, value]])));
  }

  addSection(name: string): Section {
    if (/[\r\n]/.test(name) || HEADER.exec(`[${name}]`)?.[1] !== name) {
      throw new UserError(`${JSON.stringify(name)} cannot be the name of a section`);
    }
    const { items } = this.sections.at(-1) as Section;
    if (items.length > 0 && !isBlank(items.at(-1))) items.push(other(''));
    const section = { name, items: [other(`[${name}]`)] };
    this.sections.push(section);
    return section;
  }

  set(section: string | undefined, key: string, value: string): void {
    const [first = '', ...rest] = this.checkedLines(key, value);
    const sections = this.named(section);
    const item = sections.flatMap(({ items }) => items).findLast((found) => found.key === key);
    if (item) {
      const [old, text] = [item.lines[0] as Line | string, firstText(item)];
      const valueAt = text.indexOf(this.separator, indentOf(text).length) + this.separator.length;
      const gap = indentOf(text.slice(valueAt)) || (/[ \t]/.test(text.charAt(valueAt - 2)) ? ' ' : '');
      const edited = this.isTight
        ? indentOf(text) + key + this.separator + first
        : text.slice(0, valueAt) + gap + first;
      item.lines = [typeof old === 'string' ? edited : { ...old, text: edited }, ...rest];
      item.value = value;
      return;
    }
    const { items, name } = sections.at(-1) ?? this.addSection(section as string);
    const last = items.findLastIndex((found) => found.key !== undefined);
    const at = last >= 0 ? last + 1 : name === undefined ? 0 : 1;
    // Indented deeper than the option before it, the line would continue that one's value.
    const start = indentOf(last >= 0 ? firstText(items[last]) : '') + key;
    const joint = this.isTight || this.separator.trim() === '' ? this.separator : ` ${this.separator} `;
    items.splice(at, 0, { key, value, lines: [start + joint + first, ...rest] });
  }

  remove(section: string | undefined, key: string): void {
    for (const found of this.named(section)) found.items = found.items.filter((item) => item.key !== key);
  }

  removeSection(name: string): void {
    for (const section of this.named(name)) {
      const at = this.sections.indexOf(section);
      const { items } = this.sections[at - 1] as Section;
      const isLast = at === this.sections.length - 1;
      // The comments just above the next header belong to that section.
      if (!isLast)
        items.push(...section.items.slice(section.items.findLastIndex((item) => !isComment(firstText(item))) + 1));
      while (isLast && isBlank(items.at(-1))) items.pop();
      this.sections.splice(at, 1);
    }
  }

  private named(name: string | undefined): Section[] {
    return this.sections.filter((section) => section.name === name);
  }

  private checkedLines(key: string, value: string): string[] {
    if (!/^[^\s[#;][^\r\n]*$/.test(key) || key.includes(this.separator) || key !== key.trim()) {
      throw new UserError(`${JSON.stringify(key)} cannot be the name of an option`);
    }
    const lines = linesOfText(value);
    if (value.includes('\r') || lines.slice(1).some((line) => !/^[ \t]+[^\s#;[]/.test(line))) {
      throw new UserError(`The value of '${key}' holds a line break`, { hint: 'Indent the lines that continue it.' });
    }
    return lines;
  }

  private read(line: Line): void {
    const { text } = line;
    const name = HEADER.exec(text)?.[1];
    if (name !== undefined) this.sections.push({ name, items: [] });
    const { items } = this.sections.at(-1) as Section;
    const [previous, bare] = [items.at(-1), text.trimStart()];
    const at = bare.indexOf(this.separator);
    if (name !== undefined || bare === '' || isComment(text)) items.push(other(line));
    else if (previous?.key !== undefined && indentOf(text).length > indentOf(firstText(previous)).length) {
      previous.value += `\n${text}`;
      previous.lines.push(line);
    } else if (at <= 0) items.push(other(line));
    else {
      const value = bare.slice(at + this.separator.length).trim();
      items.push({ key: bare.slice(0, at).trim(), value, lines: [line] });
    }
  }
}
