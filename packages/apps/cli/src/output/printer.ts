import { openSync } from 'node:fs';
import { type Layout, textInParts } from '@saltern/codecs';
import { type Logger, type OutputSettings, writeAll } from '@saltern/config';
import { Registry, tableSource } from '@saltern/registry';
import type { OwnCodeSettings } from '@saltern/runtime';
import { describeError, messageOf, UserError, type Value } from '@saltern/values';
import { highstate } from './highstate/index.ts';
import { key } from './key.ts';
import { nested } from './nested.ts';
import type { LateOutputter } from './own.ts';
import { json, newlineValuesOnly, pprint, raw, txt, yaml } from './plain.ts';
import { plan } from './plan.ts';
import { profile } from './profile.ts';
import { isTerminal, writeLater } from './streams.ts';
import { createStyle, type Outputter, type Style } from './style.ts';
import { table } from './table.ts';
import { tree } from './tree.ts';

/** The reference prints these comments. */
export const OUTPUTTERS: ReadonlyMap<string, Outputter> = new Map<string, Outputter>([
  /** Indented text. It is the default for most functions. */
  ['nested', nested],
  /** The same as `nested`. */
  ['grains', nested],
  /** State runs, shaped by the `state_*` settings. Any other return is shown as by `nested`. */
  ['highstate', highstate],
  /** JSON. Use it in scripts, and where every byte counts. */
  ['json', json],
  /** YAML. */
  ['yaml', yaml],
  /** Each line of a return, after the minion's id. */
  ['txt', txt],
  /** A Python literal on one line. */
  ['raw', raw],
  /** A Python literal on several lines. */
  ['pprint', pprint],
  /** Keys by their status, as `salt-key` lists them. */
  ['key', key],
  /** Only the values, one on each line. */
  ['newline_values_only', newlineValuesOnly],
  /** A list of mappings as a table. */
  ['table', table],
  /** On a terminal, draws the results of `saltclass.tree` and `saltclass.explain`. */
  ['tree', tree],
  /** The states of a run by their duration. */
  ['profile', profile],
  /** A stored plan. */
  ['plan', plan],
  /** Nothing. */
  ['quiet', () => undefined],
]);

/** For those that can print a fleet's returns a few at a time. */
function layoutOf(outputter: Outputter, { output_indent: indent }: OutputSettings): Layout | undefined {
  if (outputter === nested || (outputter === yaml && !(Number(indent) < 0))) return { sortsKeys: true };
  if (outputter === json) return { isJson: true, sortsKeys: indent === 'pretty' };
  if (outputter === raw) return { isJson: true, isShallow: true };
  return outputter === highstate || outputter === txt ? { isShallow: true } : undefined;
}

export interface Printer {
  /** For colouring a command's own lines, and for showing a minion's text safely within them. */
  readonly style: Style;
  /**
   * Prints a value, usually returns by minion id, with the user's outputter, else the suggested one, else `nested`.
   * False means that nobody reads the output any more.
   */
  print(value: Value, suggested?: string): boolean;
}

function openDestination({ output_file: file, output_file_append: append }: OutputSettings): number {
  if (file === undefined) return 1;
  try {
    // Returns often hold pillar, so a new file is private.
    return openSync(file, append ? 'a' : 'w', 0o600);
  } catch (cause) {
    throw new UserError(`The output file cannot be written: ${messageOf(cause)}`, { cause });
  }
}

type Settings = OutputSettings & OwnCodeSettings;

/** The one that the user has named. Only this can be the tree's: a minion's suggestion never runs code here. */
async function namedOutputter(
  name: string,
  ours: Registry<Outputter>,
  settings: Settings,
  log: Logger,
): Promise<Outputter | LateOutputter> {
  const fallBack = (hint?: string): Outputter => {
    log.error(`Invalid outputter ${name} specified, fall back to nested${hint ? `. ${hint}` : ''}`);
    return nested;
  };
  try {
    const found = ours.find(name);
    if (found) return found;
    const tree = await (await import('./own.ts')).ownOutputters(settings, log);
    const all = new Registry<Outputter | LateOutputter>('output', { tree, ours: tableSource(OUTPUTTERS) }, settings);
    return all.find(name) ?? fallBack(all.hintFor(name));
  } catch (error) {
    return fallBack(error instanceof UserError ? describeError(error) : messageOf(error));
  }
}

/** Make it before the work starts, so that a file that cannot be written loses no result. */
export async function createPrinter(settings: Settings, log: Logger): Promise<Printer> {
  const ours = new Registry('output', { ours: tableSource(OUTPUTTERS) }, settings);
  const named = settings.output === undefined ? undefined : await namedOutputter(settings.output, ours, settings, log);
  const descriptor = openDestination(settings);
  const style = createStyle(settings, isTerminal(descriptor));
  const write = (text: string | undefined): boolean => !text || writeAll(descriptor, `${text.trimEnd()}\n`);
  function writeWith(outputter: Outputter, value: Value): boolean {
    const layout = layoutOf(outputter, settings);
    if (!layout) return write(outputter(value, style));
    let last = '';
    for (const piece of textInParts(value, (part) => outputter(part, style) ?? '', layout)) {
      // Blanks at the very end are left out.
      if (!/\S/.test(piece)) last += piece;
      else if (last === '' || writeAll(descriptor, last)) last = piece;
      else return false;
    }
    return write(last);
  }
  let isRead = true;
  return {
    style,
    print(value, suggested) {
      if (!named || [...OUTPUTTERS.values()].some((one) => one === named))
        return writeWith((named as Outputter) ?? ours.find(suggested ?? 'nested') ?? nested, value);
      writeLater(async () => {
        isRead &&= write(await named(value, style));
      });
      return isRead;
    },
  };
}
