import { errorCode, type Mapping, type Place, UserError, type Value, YamlError } from '@saltern/data';
import { type RenderEnvironment, renderJinja } from '@saltern/template';
import { isFault } from '../input.ts';
import type { Inventory, InventoryFile } from './inventory.ts';
import { parseSections, type Sections } from './sections.ts';

export interface RenderContext {
  readonly id: string;
  readonly inventory: Inventory;
  readonly environment: RenderEnvironment;
  /** A new copy of what `__pillar__` holds now; of these top-level keys only, if any are given. */
  pillarSoFar(keys?: readonly string[]): Mapping;
}

const HAS_JINJA = /\{[{%#]|^#jinja2:/;
const PULLS_IN_A_TEMPLATE = /\b(include|import|extends)/;
/** `__pillar__`, with the key if one is written out right after it. */
const PILLAR_USE = /__pillar__(?:(?:\.get\(|\[)\s*(['"])([\w.:-]+)\1\s*[\],)]|\.([A-Za-z_]\w*)\b(?!\s*\())?/g;

/** The top-level keys of `__pillar__` that a template can read; `undefined` when that may be any. */
function keysRead(source: string): string[] | undefined {
  const keys = Array.from(source.matchAll(PILLAR_USE), ([, , quoted, attribute]) => quoted ?? attribute);
  return keys.every((key) => key !== undefined) && !PULLS_IN_A_TEMPLATE.test(source) ? [...new Set(keys)] : undefined;
}

/** Without the source lines that render errors quote, which may hold what is meant for other minions. */
function describe(error: Error, path: string, placeOfLine: (line: number) => Place | undefined): string {
  if (!(error instanceof UserError)) return `${path}: the file cannot be read (${errorCode(error)})`;
  const [cause] = error.message.split('\n');
  if (!(error instanceof YamlError)) return `${path}: ${cause}`;
  const { file, line } = placeOfLine(error.place.line) ?? error.place;
  return `${path}: ${cause}; line ${line}${file && file !== path ? ` of ${file}` : ''}`;
}

/**
 * Renders one file as Jinja and then YAML. Merging everything for every file would take quadratic time, so
 * `__pillar__` is filled only once a text that mentions it has been read, and with no more than that text can reach.
 */
export async function renderSections(file: InventoryFile, context: RenderContext): Promise<Sections> {
  const { id, inventory, environment } = context;
  const pillar: Mapping = new Map();
  let isFilled = false;
  const prepareFor = (source: string, isOwn: boolean): void => {
    if (isFilled || !source.includes('__pillar__')) return;
    isFilled = true;
    for (const [key, value] of context.pillarSoFar(isOwn ? keysRead(source) : undefined)) pillar.set(key, value);
  };
  const readTemplate = async (path: string): Promise<string | undefined> => {
    const source = inventory.readBeside(file, path);
    prepareFor(source ?? '', false);
    return source;
  };
  let placeOfLine = (_line: number): Place | undefined => undefined;
  try {
    const source = inventory.read(file);
    if (!HAS_JINJA.test(source)) return parseSections(source);
    prepareFor(source, true);
    const variables = new Map<Value, Value>([
      ['minion_id', id],
      ['__grains__', environment.grains],
      ['__opts__', environment.opts],
      ['__pillar__', pillar],
    ]);
    const request = { source, saltenv: 'base', variables, lenient: true };
    const rendered = await renderJinja(request, { ...environment, readTemplate });
    placeOfLine = (line) => rendered.placeOfLine(line);
    return parseSections(rendered.text);
  } catch (cause) {
    throw isFault(cause) ? new UserError(describe(cause, file.path, placeOfLine), { cause }) : cause;
  }
}
