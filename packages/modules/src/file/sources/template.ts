import {
  checkTextSize,
  clone,
  decodeText,
  isMapping,
  isTruthy,
  type Mapping,
  UserError,
  type Value,
} from '@saltern/data';
import { arg, type ReadContext, type RunningState, recentLooks } from '@saltern/engine';
import { RenderError, type RenderedText, renderJinja, renderPython } from '@saltern/template';
import { withoutPassword } from '../../http/client.ts';
import { openSource, type Source, type SourceRequest } from './source.ts';

export const templateArgs = {
  template: arg.text
    .optional()
    .describe('`jinja` renders the text as a template; `py` runs it as Python, for what its `run()` returns.'),
  defaults: arg.value.optional().describe('Variables for the template, as a mapping.'),
  context: arg.value.optional().describe('Variables for the template that win over `defaults`.'),
};

export interface TemplateRequest {
  readonly template?: string;
  readonly defaults?: Value;
  readonly context?: Value;
}

/** A state's context, or a function's, for which tokens stay tokens. */
type Caller = ReadContext & { readonly state?: RunningState };

/** Whether a template is asked for. Throws if the arguments for one make no sense. */
export function usesTemplate({ template, defaults, context }: TemplateRequest): boolean {
  if (isTruthy(context) && !isMapping(context)) throw new UserError('Context must be formed as a dict');
  if (isTruthy(defaults) && !isMapping(defaults)) throw new UserError('Defaults must be formed as a dict');
  if (template === undefined || ['', 'False', 'None'].includes(template)) return false;
  if (template !== 'jinja' && template !== 'py')
    throw new UserError(`Specified template format ${template} is not supported`);
  return true;
}

/** Adds variables to `target`, where they win. */
export function layOver(target: Mapping, variables: Mapping): Mapping {
  variables.forEach((value, name) => void target.set(name, value));
  return target;
}

/** `variables` lie under `defaults` and `context`. For a state, the sealed tokens in the result are opened. */
export async function renderTemplate(
  context: Caller,
  template: { readonly source: string; readonly path?: string; readonly saltenv?: string },
  request: TemplateRequest,
  variables: Mapping = new Map(),
): Promise<RenderedText> {
  const given: Mapping = isMapping(request.defaults) ? clone(request.defaults) : new Map();
  if (isMapping(request.context)) layOver(given, clone(request.context));
  const saltenv = template.saltenv ?? context.saltenv;
  try {
    const { source, path } = template;
    const environment = { ...(await context.renderEnvironment()), open: context.state?.unseal };
    const rendered =
      request.template === 'py'
        ? await renderPython({ source, path, saltenv, variables }, environment, given)
        : await renderJinja(
            { source, path, saltenv, variables: layOver(layOver(new Map(), variables), given) },
            environment,
          );
    const text = await (environment.open?.(rendered.text) ?? context.provenance?.marks.plain(rendered.text));
    return { ...rendered, text: text ?? rendered.text };
  } catch (cause) {
    if (!(cause instanceof RenderError)) throw cause;
    // The place comes last, since scripts match the start of Salt's comment.
    const where = cause.place?.file === undefined ? '' : `\nIn the template ${cause.place.file}`;
    throw new UserError(`Unable to manage file: ${cause.message}${where}`, { cause });
  }
}

export async function renderSource(
  context: Caller,
  source: Source,
  request: TemplateRequest,
  variables: Mapping = new Map(),
): Promise<RenderedText> {
  const { location, url } = source;
  const { localPath, size } = await source.fetch();
  const template = recentLooks(context).recall(source, () => {
    checkTextSize(size, withoutPassword(url));
    const bytes = context.host.files.read(localPath) ?? Buffer.alloc(0);
    return { source: decodeText(bytes, withoutPassword(url)), ...(location.kind === 'tree' && location) };
  });
  return renderTemplate(context, template, request, layOver(new Map().set('source', url), variables));
}

/** All the bytes of a source for the file `name`, rendered if a template is asked for. */
export async function readSource(
  context: Caller,
  request: SourceRequest & TemplateRequest,
  name: string,
): Promise<Buffer> {
  const templated = usesTemplate(request);
  const source = await openSource(context, request, name);
  if (templated) return Buffer.from((await renderSource(context, source, request, new Map([['name', name]]))).text);
  return context.host.files.read((await source.fetch()).localPath) ?? Buffer.alloc(0);
}
