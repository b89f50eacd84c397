import { floatText, isFloat, toNumber, type Value } from '@saltern/values';
import { NAMED_ESCAPES } from './escapes.ts';
import type { Page } from './page.ts';
import { looksTyped } from './scalar-types.ts';

export type ScalarStyle = '"' | "'" | '|';

interface ScalarSetting {
  /** The indentation of any further lines, and by how much it exceeds the parent's. */
  readonly indent: number;
  readonly step: number;
  readonly inFlow: boolean;
  /** A key before `:` must stay on one line. */
  readonly isKey: boolean;
  readonly allowUnicode: boolean;
  readonly style?: ScalarStyle;
}

const BEYOND_ASCII = /[^\n -~]/;
const UNPRINTABLE = /[^\n -~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const NEVER_PLAIN = /^(?:---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[-?](?: |$))|:(?: |$)| #| $|\n/;
const NOT_PLAIN_IN_FLOW = /[,?:[\]{}]/;
const ESCAPES = new Map(NAMED_ESCAPES.map(([letter, character]) => [character, `\\${letter}`]));

function escapeCharacter(character: string): string {
  const hex = (character.codePointAt(0) as number).toString(16).toUpperCase();
  const [letter, width] = hex.length <= 2 ? ['x', 2] : hex.length <= 4 ? ['u', 4] : ['U', 8];
  return ESCAPES.get(character) ?? `\\${letter}${hex.padStart(width, '0')}`;
}

/** Text as it stands between double quotes. */
export function escapeDoubleQuoted(text: string, allowUnicode = false): string {
  return text
    .toWellFormed()
    .replace(/["\\]|[^ -~]/gu, (character) =>
      allowUnicode && character > '~' && !UNPRINTABLE.test(character) ? character : escapeCharacter(character),
    );
}

/** Writes a line, going on to the next at a single space once the page is full. */
function writeWrapped(page: Page, line: string, { indent, isKey }: ScalarSetting, gaps: RegExp): void {
  (isKey ? [line] : line.split(gaps)).forEach((word, index) => {
    if (index === 0) page.append(word);
    else if (!page.isFull) page.append(` ${word}`);
    else {
      page.moveTo(indent);
      page.append(word.startsWith(' ') ? `\\${word}` : word);
    }
  });
}

const LONE_SPACE = /(?<=[^ ]) (?=[^ ])/;
const FIRST_SPACE = /(?<=[^ ]) (?!$)/;

function writeSingleQuoted(page: Page, text: string, setting: ScalarSetting): void {
  page.token("'");
  for (const part of text.replaceAll("'", "''").split(/(\n+)/)) {
    if (part.startsWith('\n')) {
      for (let count = 0; count <= part.length; count++) page.newLine();
      page.moveTo(setting.indent);
    } else writeWrapped(page, part, setting, LONE_SPACE);
  }
  page.append("'");
}

function writeLiteral(page: Page, text: string, { indent, step }: ScalarSetting): void {
  const chomp = text.endsWith('\n') ? (text === '\n' || text.endsWith('\n\n') ? '+' : '') : '-';
  page.token(`|${/^[ \n]/.test(text) ? step : ''}${chomp}`);
  for (const line of text.split('\n')) {
    page.newLine();
    if (line === '') continue;
    page.moveTo(indent);
    page.append(line);
  }
}

/** The wanted style if it can hold the text, or else the simplest that can. */
function styleFor(text: string, wanted: ScalarStyle | undefined, setting: ScalarSetting): ScalarStyle | undefined {
  const { inFlow, isKey, allowUnicode } = setting;
  if (wanted === '"' || (allowUnicode ? UNPRINTABLE : BEYOND_ASCII).test(text) || text.includes(' \n')) return '"';
  if (wanted === '|') return inFlow || isKey || text === '' || text.endsWith(' ') ? '"' : '|';
  if (text.includes('\n ')) return '"';
  return wanted || NEVER_PLAIN.test(text) || (inFlow && NOT_PLAIN_IN_FLOW.test(text)) || looksTyped(text)
    ? "'"
    : undefined;
}

function writeText(page: Page, text: string, wanted: ScalarStyle | undefined, setting: ScalarSetting): void {
  const style = styleFor(text, wanted, setting);
  if (style === '|') writeLiteral(page, text, setting);
  else if (style === "'") writeSingleQuoted(page, text, setting);
  else if (style === '"') {
    page.token('"');
    writeWrapped(page, escapeDoubleQuoted(text, setting.allowUnicode), setting, FIRST_SPACE);
    page.append('"');
  } else {
    page.token('');
    writeWrapped(page, text, setting, LONE_SPACE);
  }
}

/** A float always has a dot, without which YAML 1.1 would read it as text. */
function yamlFloat(value: number): string {
  return floatText(value)
    .replace(/inf|nan/, '.$&')
    .replace(/^(-?\d+)e/, '$1.0e');
}

export function writeScalar(page: Page, value: Value, setting: ScalarSetting): void {
  if (typeof value === 'string') {
    writeText(page, value, setting.style, setting);
  } else if (value instanceof Uint8Array) {
    page.token('!!binary');
    const lines = Buffer.from(value)
      .toString('base64')
      .replace(/.{1,76}/g, '$&\n');
    writeText(page, lines, '|', setting);
  } else {
    const text = isFloat(value) ? yamlFloat(toNumber(value)) : String(value);
    if (setting.style) {
      // The bare tag has a reader type the quoted text as if it were plain.
      page.token('!');
      writeText(page, text, setting.style, setting);
    } else page.token(text);
  }
}
