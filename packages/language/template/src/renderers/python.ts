import { type Mapping, mapping, typeName, type Value } from '@saltern/values';
import type { PythonRenderer, RenderEnvironment, RenderedText, RenderRequest } from '../environment.ts';
import { FOREIGN } from '../jinja/runtime/function-call.ts';
import { refuseEncodedTokens } from '../provenance/encoded-tokens.ts';
import { sourceOf, trusted } from '../provenance/provenance.ts';
import { RenderError } from '../render-error.ts';
import { dataStage, refuseForeignCode, type Stage } from './stage.ts';

const UNNAMED = '<template>';

/** `context` holds the request's variables and, for a file's template, its `defaults` and `context` too. */
export async function runPython(
  renderer: PythonRenderer,
  request: RenderRequest,
  environment: RenderEnvironment,
  onlyInContext: Mapping = new Map(),
): Promise<Value> {
  const { source, path = UNNAMED, saltenv, sls } = request;
  if (!environment.runPython)
    throw new RenderError(`The renderer '${renderer}' is not available here`, { place: { file: path } });
  const given = new Map([...mapping({ saltenv, sls }), ...(request.variables ?? [])]);
  const context = new Map([...given, ...onlyInContext]);
  const variables = new Map([...given, ...mapping({ __env__: saltenv, __sls__: sls ?? '', context })]);
  const result = await environment.runPython({
    renderer,
    source,
    path,
    variables,
    async read(imported) {
      const text = await environment.readTemplate(imported, saltenv);
      return text && trusted(text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n'), environment);
    },
    onReturn: (name, value) => FOREIGN.test(name) && environment.provenance?.masks.add(value, 'foreign'),
  });
  if (environment.provenance) refuseEncodedTokens(result, environment.provenance.marks, path);
  return result;
}

/** The renderers whose Python gives data. */
export async function readPython(
  renderer: PythonRenderer,
  source: string,
  input: Stage,
  request: RenderRequest,
  environment: RenderEnvironment,
): Promise<Stage> {
  refuseForeignCode(input);
  try {
    return dataStage(await runPython(renderer, { ...request, source }, environment), () => ({ file: request.path }));
  } catch (error) {
    if (!(error instanceof RenderError) || error.place?.file !== request.path) throw error;
    // The traceback has the line already, unless a renderer before this one has moved it.
    const line = error.place?.line;
    const written = line === undefined ? undefined : input.placeOfLine(line);
    const isMoved = written !== undefined && (written.line !== line || written.file !== request.path);
    throw new RenderError(error.message, { place: isMoved ? written : { file: request.path }, cause: error });
  }
}

/** `template: py`: the text is what the file's `run()` returns. */
export async function renderPython(
  request: RenderRequest,
  environment: RenderEnvironment,
  context: Mapping,
): Promise<RenderedText> {
  const place = { file: request.path };
  const text = await runPython('py', { ...request, source: sourceOf(request, environment) }, environment, context);
  if (typeof text !== 'string')
    throw new RenderError(`The run() of a template must return text, not ${typeName(text)}`, { place });
  return { text, placeOfLine: () => place, mentions: (name) => request.source.includes(name), isConstant: () => false };
}
