import { UserError } from '@saltern/values';
import type { RenderEnvironment, RenderedData, RenderRequest } from '../environment.ts';
import { overseerOf } from '../overseer.ts';
import { sourceOf } from '../provenance/provenance.ts';
import { parseSteps, shebangOf } from './pipe.ts';
import { renderersOf } from './registry.ts';
import { sourceStage } from './stage.ts';

/** Runs a file through the renderers of its `#!` line, or else of `defaultPipe`, or else of the `renderer` setting. */
export async function renderData(
  request: RenderRequest & { readonly defaultPipe?: string },
  environment: RenderEnvironment,
): Promise<RenderedData> {
  const source = sourceOf(request, environment).replace(/^\ufeff/, '');
  const shebang = shebangOf(source);
  const place = { file: request.path, line: shebang === undefined ? undefined : 1 };
  let stage = sourceStage(source, request.path);
  const pipe = shebang ?? request.defaultPipe ?? environment.settings.renderer;
  const renderers = renderersOf(environment);
  try {
    for (const { name, options } of parseSteps(pipe, renderers, environment.settings, place)) {
      stage = await renderers.require(name)(stage, request, environment, options);
    }
  } catch (error) {
    if (error instanceof UserError) overseerOf(environment)?.onFault(error);
    throw error;
  }
  return { value: stage.value, masked: stage.masked, placeOf: stage.placeOf, placesOf: stage.placesOf };
}
