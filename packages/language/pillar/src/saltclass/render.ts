import { parseYaml, YamlError } from '@saltern/codecs';
import {
  BoundedCache,
  type RenderEnvironment,
  readDocument,
  renderData,
  renderDocument,
  shebangOf,
  trusted,
} from '@saltern/template';
import { errorCode, obtain, type Place, UserError, type Value } from '@saltern/values';
import { isFault } from '../input.ts';
import type { Inventory, InventoryFile } from './inventory.ts';
import { type PillarReader, PillarView } from './pillar-view.ts';
import { parseSections, type Sections, sectionsOf } from './sections.ts';

export interface RenderContext {
  readonly id: string;
  readonly inventory: Inventory;
  readonly environment: RenderEnvironment;
  /** What `__pillar__` holds now. */
  readonly pillarSoFar: PillarReader;
}

const HAS_JINJA = /\{[{%#]|^#jinja2:/;

type Constants = BoundedCache<{ sections?: Sections }>;
const constants = new WeakMap<object, Constants>();

/** By their text, the files whose Jinja reads nothing of the node, and so is rendered once for all. */
function constantsUnder(jinjaOptions: object): Constants {
  return obtain(constants, jinjaOptions, () => new BoundedCache(4_000_000));
}

/** Without the source lines that render errors quote, which may hold what is meant for other minions. */
function describe(error: Error, path: string, placeOfLine: (line: number) => Place | undefined): string {
  if (!(error instanceof UserError)) return `${path}: the file cannot be read (${errorCode(error)})`;
  const [cause] = error.message.split('\n');
  if (!(error instanceof YamlError)) {
    const line = error.place?.line;
    return `${path}: ${cause}${line === undefined || /\bline \d/.test(cause ?? '') ? '' : `; line ${line}`}`;
  }
  const { file, line } = placeOfLine(error.place.line) ?? error.place;
  const where = `line ${line}${file && file !== path ? ` of ${file}` : ''}`;
  return `${path}: ${cause}; ${where}${error.hint ? `. ${error.hint}` : ''}`;
}

const variablesOf = ({ id, environment, pillarSoFar }: RenderContext): Map<Value, Value> =>
  new Map<Value, Value>()
    .set('minion_id', id)
    .set('__grains__', environment.grains)
    .set('__opts__', environment.opts)
    .set('__pillar__', new PillarView(pillarSoFar));

/** Renders one file as Jinja and then YAML, as Salt does whatever its `#!` line says, unless its pipe has Nunjucks. */
export async function renderSections(file: InventoryFile, context: RenderContext): Promise<Sections> {
  const { inventory, environment } = context;
  const readTemplate = async (path: string): Promise<string | undefined> => inventory.readBeside(file, path);
  let placeOfLine = (_line: number): Place | undefined => undefined;
  try {
    const source = trusted(inventory.read(file), environment);
    if (/\bnunjucks\b/.test(shebangOf(source) ?? environment.settings.renderer)) {
      const request = { source, saltenv: 'base', variables: variablesOf(context) };
      return sectionsOf((await renderData(request, { ...environment, readTemplate })).value);
    }
    if (!HAS_JINJA.test(source)) return parseSections(source);
    const constant = constantsUnder(environment.settings.jinja_env).obtain(source, () => ({}));
    if (constant.sections) return constant.sections;
    const request = { source, saltenv: 'base', variables: variablesOf(context), lenient: true };
    const rendered = await renderDocument(request, { ...environment, readTemplate });
    placeOfLine = (line) => rendered.placeOfLine(line);
    const { text, masked = text } = rendered;
    const { provenance } = environment;
    const sections =
      provenance && (masked !== text || provenance.marks.holdsToken(text))
        ? sectionsOf(readDocument(text, masked, parseYaml, provenance).value)
        : parseSections(text);
    if (rendered.isConstant()) constant.sections = sections;
    return sections;
  } catch (cause) {
    throw isFault(cause) ? new UserError(describe(cause, file.path, placeOfLine), { cause }) : cause;
  }
}
