import { typeName } from '@saltern/values';
import type { RenderEnvironment, RenderedData, RenderRequest } from '../environment.ts';
import { renderDocument } from '../jinja/render.ts';
import { sourceOf } from '../provenance/provenance.ts';
import { RenderError } from '../render-error.ts';
import { readJson } from './json.ts';
import { parsePipe, type RendererName, shebangOf } from './pipe.ts';
import { readPython } from './python.ts';
import { type Stage, sourceStage, textStage } from './stage.ts';
import { readYaml } from './yaml.ts';

async function applyJinja(
  source: string,
  input: Stage,
  request: RenderRequest,
  environment: RenderEnvironment,
): Promise<Stage> {
  const rendered = await renderDocument({ ...request, source }, environment);
  return textStage(
    rendered.text,
    (line) => {
      const place = rendered.placeOfLine(line);
      const isOwnLine = place?.line !== undefined && place.file === request.path;
      return isOwnLine ? input.placeOfLine(place.line as number) : (place ?? { file: request.path });
    },
    rendered.masked,
  );
}

function withoutShebang(text: string, input: Stage): Stage {
  if (shebangOf(text) === undefined) return input;
  return textStage(text.replace(/^[^\n]*\n?/, ''), (line) => input.placeOfLine(line + 1));
}

async function apply(
  name: RendererName,
  input: Stage,
  request: RenderRequest,
  environment: RenderEnvironment,
): Promise<Stage> {
  if (name === 'gpg') return (await import('./gpg.ts')).decrypt(input, environment);
  const text = input.value;
  if (typeof text !== 'string') {
    const problem = `The renderer '${name}' reads text, but the one before it made a ${typeName(text)}`;
    throw new RenderError(`${problem}\nCheck the order of the pipe.`, { place: { file: request.path, line: 1 } });
  }
  if (name === 'jinja') return applyJinja(text, input, request, environment);
  if (name === 'py') return readPython(text, input, request, environment);
  if (name === 'text') return withoutShebang(text, input);
  return name === 'yaml' ? readYaml(text, input, environment) : readJson(text, input, environment);
}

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
  for (const name of parsePipe(pipe, environment.settings, place)) {
    stage = await apply(name, stage, request, environment);
  }
  return { value: stage.value, masked: stage.masked, placeOf: stage.placeOf };
}
