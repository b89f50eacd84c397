import { type Place, UserError } from '@saltern/values';
import type { RenderEnvironment, RenderedText, RenderRequest } from '../environment.ts';
import { overseerOf } from '../overseer.ts';
import type { Masks } from '../provenance/masks.ts';
import { sourceOf } from '../provenance/provenance.ts';
import { compile } from './compile.ts';
import type { Eventually } from './eventually.ts';
import { fail } from './faults.ts';
import { grouped, LIMITS } from './limits.ts';
import { type Origin, Output } from './output.ts';
import { toRenderError } from './report.ts';
import { runFile } from './runtime/imports.ts';
import { Render } from './runtime/render.ts';
import { execute } from './runtime/statements.ts';
import { DEFAULT_OPTIONS, jinjaSettings, withOverrides } from './syntax/options.ts';
import { type Compiled, Template } from './template.ts';
import type { Lineage } from './values/module.ts';

/** A template can start its own render again through a function, out of sight of the limit on nested calls. */
const underWay = new WeakMap<Compiled, number>();

function run(render: Render, template: Template, program: Compiled): Eventually<Lineage> {
  const count = underWay.get(program) ?? 0;
  if (count >= LIMITS.rendersOfOneText) {
    fail(`maximum recursion depth exceeded: the template is being rendered ${grouped(count)} times at once`);
  }
  const done = runFile(render, { template, program }, render.globals, new Output(render.masks), execute);
  if (!(done instanceof Promise)) return done;
  const add = (change: number) => underWay.set(program, (underWay.get(program) ?? 0) + change);
  add(1);
  return done.finally(() => add(-1));
}

const placeOf = ({ template, line, lastLine, calledFrom }: Origin): Place => ({
  ...template.placeOf(line),
  lastLine,
  calledFrom: calledFrom && placeOf(calledFrom),
});

/** For text that is final, such as a file's contents. */
export const renderJinja = (request: RenderRequest, environment: RenderEnvironment): Promise<RenderedText> =>
  renderText({ ...request, source: sourceOf(request, environment) }, environment, undefined);

/** For text that a parser will read, so that what data wrote in it is followed. The source is marked already. */
export const renderDocument = (request: RenderRequest, environment: RenderEnvironment): Promise<RenderedText> =>
  renderText(request, environment, environment.provenance?.masks);

async function renderText(
  request: RenderRequest,
  environment: RenderEnvironment,
  masks?: Masks,
): Promise<RenderedText> {
  const template = new Template(request.source, request.path);
  let started: Render | undefined;
  try {
    const setting = request.sls ? 'jinja_sls_env' : 'jinja_env';
    const options = withOverrides(DEFAULT_OPTIONS, jinjaSettings(environment.settings, setting), setting);
    const program = compile(template, options);
    const render = new Render(request, environment, template, options, masks);
    started = render;
    const done = run(render, template, program);
    const { output } = done instanceof Promise ? await done : done;
    // Jinja drops a file's last newline, and Salt puts one back whatever the options are.
    const end = template.source.endsWith('\n') ? '\n' : '';
    return {
      text: output.text + end,
      masked: output.masked === output.text ? undefined : output.masked + end,
      placeOfLine(line) {
        const origin = output.originOf(line);
        return origin && placeOf(origin);
      },
      isConstant: () => render.isConstant(program),
      mentions: (name) => program.names.has(name) || render.pulledInMention(name),
    };
  } catch (error) {
    const fault = toRenderError(error, template, started);
    if (fault instanceof UserError) overseerOf(environment)?.onFault(fault, started?.template.placeOf(started.line));
    throw fault;
  }
}
