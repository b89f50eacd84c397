import type { OutputSettings } from '@saltern/config';
import { str, type Value } from '@saltern/values';
import { disarm } from './streams.ts';

const CODES = {
  red: '0;31',
  green: '0;32',
  blue: '0;34',
  magenta: '0;35',
  cyan: '0;36',
  lightRed: '0;1;31',
  lightGreen: '0;1;32',
  lightYellow: '0;1;33',
  lightBlue: '0;1;34',
  lightMagenta: '0;1;35',
} as const;

export type Colour = keyof typeof CODES;

/** What an outputter knows of where its text goes. */
export interface Style {
  readonly settings: OutputSettings;
  readonly onTerminal: boolean;
  paint(colour: Colour, text: string): string;
  /** A value from a minion as text that is safe to show. */
  show(value: Value): string;
  /** The same on one line, for a key or a name: a further line could pass for another minion's answer. */
  showInline(value: Value): string;
}

/** Gives the text without a final line feed, or `undefined` to print nothing at all. */
export type Outputter = (value: Value, style: Style) => string | undefined;

const asText = (value: Value): string => (value instanceof Uint8Array ? Buffer.from(value).toString() : str(value));

export function createStyle(settings: OutputSettings, onTerminal: boolean): Style {
  const wanted = onTerminal && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  const coloured = settings.force_color || (settings.color && wanted);
  // A lone carriage return, as progress bars write them, starts a line of its own.
  const show = (value: Value): string => disarm(asText(value).replace(/\r(?!\n)/g, '\n'), !settings.strip_colors);
  return {
    settings,
    onTerminal,
    paint: (colour, text) => (coloured ? `\u001b[${CODES[colour]}m${text}\u001b[0;0m` : text),
    show,
    showInline: (value) => show(value).replaceAll('\n', '\\n'),
  };
}

/** The lines of a text, of which an empty one has none. */
export const linesOf = (text: string): string[] => (text === '' ? [] : text.replace(/\n$/, '').split('\n'));
