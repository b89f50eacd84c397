import type { RenderEnvironment, RenderedText, RenderRequest } from '../environment.ts';
import { fail } from './faults.ts';
import { grouped, LIMITS } from './limits.ts';
import { toRenderError } from './report.ts';
import { runFile } from './runtime/imports.ts';
import { Output } from './runtime/output.ts';
import { Render } from './runtime/render.ts';
import { type Compiled, Template } from './runtime/template.ts';
import { DEFAULT_OPTIONS, withOverrides } from './syntax/options.ts';

/** A template can start its own render again through a function, out of sight of the limit on nested calls. */
const underWay = new WeakMap<Compiled, { count: number }>();

async function run(render: Render, template: Template, program: Compiled): Promise<Output> {
  const renders = underWay.get(program) ?? { count: 0 };
  if (renders.count >= LIMITS.rendersOfOneText) {
    fail(`maximum recursion depth exceeded: the template is being rendered ${grouped(renders.count)} times at once`);
  }
  underWay.set(program, renders);
  renders.count++;
  try {
    return (await runFile(render, { template, program }, render.globals, new Output())).output;
  } finally {
    renders.count--;
  }
}

export async function renderJinja(request: RenderRequest, environment: RenderEnvironment): Promise<RenderedText> {
  const template = new Template(request.source, request.path);
  let started: Render | undefined;
  try {
    const setting = request.sls ? 'jinja_sls_env' : 'jinja_env';
    const options = withOverrides(DEFAULT_OPTIONS, environment.settings[setting], setting);
    const program = template.compile(options);
    const render = new Render(request, environment, template, options);
    started = render;
    const output = await run(render, template, program);
    return {
      // Jinja drops a file's last newline, and Salt puts one back whatever the options are.
      text: template.source.endsWith('\n') ? `${output.text}\n` : output.text,
      placeOfLine(line) {
        const origin = output.originOf(line);
        return origin?.template.placeOf(origin.line);
      },
      isConstant: () => render.isConstant(program),
      mentions: (name) => program.names.has(name) || render.pulledInMention(name),
    };
  } catch (error) {
    throw toRenderError(error, template, started);
  }
}
