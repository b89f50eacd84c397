import { adapted, Registry, tableSource } from '@saltern/registry';
import { describeError, typeName, UserError } from '@saltern/values';
import type { RenderEnvironment, RenderedText, RenderRequest } from '../environment.ts';
import { renderDocument } from '../jinja/render.ts';
import { callOwnCode, type RendererDefinition } from '../own-code.ts';
import { RenderError } from '../render-error.ts';
import { readJson } from './json.ts';
import { shebangOf } from './pipe.ts';
import { readPython } from './python.ts';
import { dataStage, type Renderer, refuseForeignCode, type Stage, textStage } from './stage.ts';
import { readYaml } from './yaml.ts';

type TextRenderer = (text: string, ...rest: Parameters<Renderer>) => ReturnType<Renderer>;

function ofText(name: string, render: TextRenderer): [string, Renderer] {
  const renderer: Renderer = (input, request, ...rest) => {
    if (typeof input.value === 'string') return render(input.value, input, request, ...rest);
    const problem = `The renderer '${name}' reads text, but the one before it made a ${typeName(input.value)}`;
    throw new RenderError(`${problem}\nCheck the order of the pipe.`, { place: { file: request.path, line: 1 } });
  };
  return [name, renderer];
}

const templating =
  (render: (request: RenderRequest, environment: RenderEnvironment) => Promise<RenderedText>): TextRenderer =>
  async (source, input, request, environment) => {
    refuseForeignCode(input);
    const rendered = await render({ ...request, source }, environment);
    const placeOfLine: Stage['placeOfLine'] = (line) => {
      const place = rendered.placeOfLine(line);
      const isOwnLine = place?.line !== undefined && place.file === request.path;
      return isOwnLine ? input.placeOfLine(place.line as number) : (place ?? { file: request.path });
    };
    return textStage(rendered.text, placeOfLine, rendered.masked);
  };

function withoutShebang(input: Stage): Stage {
  if (typeof input.value !== 'string' || shebangOf(input.value) === undefined) return input;
  const rest = (text: string): string => text.replace(/^[^\n]*\n?/, '');
  const masked = typeof input.masked === 'string' ? rest(input.masked) : undefined;
  return textStage(rest(input.value), (line) => input.placeOfLine(line + 1), masked);
}

export const loadNunjucks = () => import('../nunjucks/render.ts');

export const loadMako = () => import('./mako.ts');

const takingOptions = (renderer: Renderer): Renderer => Object.assign(renderer, { takesOptions: true });

const stateconf: Renderer = async (input, request, environment, options) =>
  (await import('./stateconf.ts')).renderStateconf(input, request, environment, options, renderersOf(environment));

const OURS = tableSource(
  new Map<string, Renderer>([
    ofText('jinja', templating(renderDocument)),
    ofText(
      'nunjucks',
      templating(async (...given) => (await loadNunjucks()).renderNunjucksDocument(...given)),
    ),
    ofText('yaml', (text, input, _request, environment) => readYaml(text, input, environment)),
    ofText('json', (text, input, _request, environment) => readJson(text, input, environment)),
    ofText('text', (_text, input) => withoutShebang(input)),
    ...(['py', 'pyobjects', 'pydsl'] as const).map((name) =>
      ofText(name, (text, input, request, environment) => readPython(name, text, input, request, environment)),
    ),
    ofText(
      'mako',
      templating(async (...given) => (await loadMako()).renderMakoDocument(...given)),
    ),
    ['stateconf', takingOptions(stateconf)],
    ['gpg', async (input, _request, environment) => (await import('./gpg.ts')).decrypt(input, environment)],
  ]),
);

const ownRenderer = (definition: RendererDefinition, name: string): Renderer =>
  takingOptions(async (input, { path, saltenv, sls, variables = new Map() }, environment, options) => {
    const place = { file: path };
    try {
      const value = await callOwnCode(`_renderers/${name}`, environment, (tools) =>
        definition.render(withoutShebang(input).value, { ...tools, path, saltenv, sls, variables, options }),
      );
      return dataStage(value, () => place);
    } catch (cause) {
      if (!(cause instanceof UserError)) throw cause;
      throw new RenderError(`The renderer '${name}' failed: ${describeError(cause)}`, { place, cause });
    }
  });

export const renderersOf = ({ own, settings }: Pick<RenderEnvironment, 'own' | 'settings'>): Registry<Renderer> =>
  new Registry(
    'renderers',
    { tree: adapted(own?.<RendererDefinition>('renderers'), ownRenderer), ours: OURS },
    settings,
  );
