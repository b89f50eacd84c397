import type { RenderEnvironment, RenderedText, RenderRequest } from '../environment.ts';
import { GLOBALS } from './builtins/globals.ts';
import { toRenderError } from './report.ts';
import { Scope } from './runtime/frame.ts';
import { runFile } from './runtime/imports.ts';
import { Output } from './runtime/output.ts';
import { Render } from './runtime/render.ts';
import { Template } from './runtime/template.ts';
import { standardVariables } from './runtime/variables.ts';
import { DEFAULT_OPTIONS, withOverrides } from './syntax/options.ts';

const BUILT_IN = new Scope(undefined, GLOBALS);

export async function renderJinja(request: RenderRequest, environment: RenderEnvironment): Promise<RenderedText> {
  const template = new Template(request.source, request.path);
  const output = new Output();
  let render: Render | undefined;
  try {
    const setting = request.sls ? 'jinja_sls_env' : 'jinja_env';
    const options = withOverrides(DEFAULT_OPTIONS, environment.settings[setting], setting);
    const program = template.compile(options);
    const running = new Render(
      request,
      environment,
      template,
      new Scope(BUILT_IN, standardVariables(request, environment)),
      options,
    );
    render = running;
    await runFile(running, { template, program }, running.globals, output);
    return {
      // Jinja drops a file's last newline, and Salt puts one back whatever the options are.
      text: template.source.endsWith('\n') ? `${output.text}\n` : output.text,
      placeOfLine(line) {
        const origin = output.originOf(line);
        return origin?.template.placeOf(origin.line);
      },
      mentions: (name) => program.names.has(name) || running.pulledInMention(name),
    };
  } catch (error) {
    throw toRenderError(error, template, render);
  }
}
