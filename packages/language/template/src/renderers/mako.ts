import type { Mapping, Value } from '@saltern/values';
import type { RenderEnvironment, RenderedText, RenderRequest } from '../environment.ts';
import { standardVariables } from '../jinja/runtime/variables.ts';
import { type Masks, mask } from '../provenance/masks.ts';
import { sourceOf } from '../provenance/provenance.ts';
import { runPython } from './python.ts';

/** What the template wrote, and whether an expression gave it. */
type Piece = [text: string, isComputed: boolean];

/** Python has these from its own side. */
const IN_PYTHON = new Set(['salt', '__salt__', 'grains', 'pillar', 'opts']);
const LINE_BREAK = /[\n\r\x85\u2028\u2029]/g;

/**
 * Python computes out of sight, so foreign text is found again in what it printed. Text that was changed cannot be
 * found, so once any foreign text has a line break, every computed one counts as foreign.
 */
function maskedText(pieces: readonly Piece[], masks: Masks): string {
  const foreign = masks.foreignTexts();
  const hasBreaks = foreign.some((text) => text.search(LINE_BREAK) >= 0);
  const maskedOf = (printed: string): string => {
    if (masks.originOf(printed) === 'foreign') return masks.maskedOf(printed);
    if (mask(printed, 'foreign') === printed) return printed;
    const masked = foreign.reduce((text, one) => text.replaceAll(one, () => masks.maskedOf(one)), printed);
    return hasBreaks ? masked.replace(LINE_BREAK, (found) => mask(found, 'foreign')) : masked;
  };
  return pieces.map(([text, isComputed]) => (isComputed ? maskedOf(text) : text)).join('');
}

async function piecesOf(request: RenderRequest, environment: RenderEnvironment): Promise<Piece[]> {
  const standard = [...standardVariables(request, environment, false)];
  const variables: Mapping = new Map(
    standard.filter(([name]) => !IN_PYTHON.has(name) || request.variables?.has(name)) as [string, Value][],
  );
  const source = request.source.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');
  return (await runPython('mako', { ...request, source, variables }, environment)) as Piece[];
}

const textOf = (pieces: readonly Piece[], { path, source }: RenderRequest): RenderedText => ({
  text: pieces.map(([text]) => text).join(''),
  placeOfLine: () => ({ file: path }),
  mentions: (name) => source.includes(name),
  isConstant: () => false,
});

/** `template: mako`. */
export async function renderMako(request: RenderRequest, environment: RenderEnvironment): Promise<RenderedText> {
  return textOf(await piecesOf({ ...request, source: sourceOf(request, environment) }, environment), request);
}

/** For a parser to read. */
export async function renderMakoDocument(
  request: RenderRequest,
  environment: RenderEnvironment,
): Promise<RenderedText> {
  const pieces = await piecesOf(request, environment);
  const masks = environment.provenance?.masks;
  return { ...textOf(pieces, request), masked: masks && maskedText(pieces, masks) };
}
