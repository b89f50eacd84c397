import { isUtf8 } from 'node:buffer';
import { arg } from '@saltern/arguments';
import { defineFact, type ReadContext, type RunningState } from '@saltern/engine';
import { loadMako, loadNunjucks, RenderError, type RenderedText, renderJinja, renderPython } from '@saltern/template';
import { isBinary, LARGEST_DIFFED_BYTES } from '@saltern/text';
import {
  checkTextSize,
  clone,
  decodeText,
  isMapping,
  isTruthy,
  type Mapping,
  UserError,
  type Value,
} from '@saltern/values';
import { foresightOf } from '../files/foresight.ts';
import { withoutPassword } from '../network/http-client.ts';
import { openSource, type Source, type SourceRequest } from './source.ts';

export const templateArgs = {
  template: arg.text
    .optional()
    .describe(
      '`jinja`, `nunjucks` or `mako` renders the text as a template; `py` runs it as Python, for what its `run()` returns.',
    ),
  defaults: arg.of('mapping').optional().describe('Variables for the template.'),
  context: arg.of('mapping').optional().describe('Variables for the template that win over `defaults`.'),
};

export interface TemplateRequest {
  readonly template?: string;
  readonly defaults?: Value;
  readonly context?: Value;
}

export interface Rendered extends RenderedText {
  readonly opensTokens: boolean;
  /** The template had nothing to put in or leave out. */
  readonly isVerbatim: boolean;
}

/** A state's context, or a function's, for which tokens stay tokens. */
type Caller = ReadContext & { readonly state?: RunningState };

/** Whether a template is asked for. Throws if the arguments for one make no sense. */
export function usesTemplate({ template, defaults, context }: TemplateRequest): boolean {
  if (isTruthy(context) && !isMapping(context)) throw new UserError('Context must be formed as a dict');
  if (isTruthy(defaults) && !isMapping(defaults)) throw new UserError('Defaults must be formed as a dict');
  if (template === undefined || ['', 'False', 'None'].includes(template)) return false;
  if (!['jinja', 'nunjucks', 'mako', 'py'].includes(template))
    throw new UserError(`Specified template format ${template} is not supported`);
  return true;
}

/** Adds variables to `target`, where they win. */
export function layOver(target: Mapping, variables: Mapping): Mapping {
  variables.forEach((value, name) => void target.set(name, value));
  return target;
}

async function engineOf(template: string | undefined): Promise<typeof renderJinja> {
  if (template === 'nunjucks') return (await loadNunjucks()).renderNunjucks;
  return template === 'mako' ? (await loadMako()).renderMako : renderJinja;
}

/** `variables` lie under `defaults` and `context`. For a state, the sealed tokens in the result are opened. */
export async function renderTemplate(
  context: Caller,
  template: { readonly source: string; readonly path?: string; readonly saltenv?: string },
  request: TemplateRequest,
  variables: Mapping = new Map(),
): Promise<Rendered> {
  const given: Mapping = isMapping(request.defaults) ? clone(request.defaults) : new Map();
  if (isMapping(request.context)) layOver(given, clone(request.context));
  const saltenv = template.saltenv ?? context.saltenv;
  const plain = (text: string): string => context.provenance?.marks.plain(text) ?? text;
  let opensTokens = false;
  // A filter opens its token on the way, so the result alone does not tell.
  const open = async (text: string): Promise<string> => {
    const opened = (await context.state?.unseal(text)) ?? plain(text);
    opensTokens ||= opened !== plain(text);
    return opened;
  };
  try {
    const { source, path } = template;
    const environment = { ...(await context.renderEnvironment()), open: context.state && open };
    const render = await engineOf(request.template);
    const rendered =
      request.template === 'py'
        ? await renderPython({ source, path, saltenv, variables }, environment, given)
        : await render(
            { source, path, saltenv, variables: layOver(layOver(new Map(), variables), given) },
            environment,
          );
    if (!context.state && context.provenance?.marks.holdsPendingWork(rendered.text))
      throw new UserError('A filter was applied to a sealed value, which only the template of a state can open');
    const text = await open(rendered.text);
    if (context.state) foresightOf(context).onRendered?.(context.state, path ?? source, text);
    return { ...rendered, text, opensTokens, isVerbatim: text.trimEnd() === source.trimEnd() };
  } catch (cause) {
    if (!(cause instanceof RenderError)) throw cause;
    // The place comes last, since scripts match the start of Salt's comment.
    const where = cause.place?.file === undefined ? '' : `\nIn the template ${cause.place.file}`;
    throw new UserError(`Unable to manage file: ${cause.message}${where}`, { cause });
  }
}

/** Not UTF-8, and either no text at all or text with nothing to render. Other such text is an error. */
function isNoTemplate(bytes: Buffer): boolean {
  if (isUtf8(bytes)) return false;
  const isWideText = /^(fffe|feff)/.test(bytes.toString('hex', 0, 2));
  return (!isWideText && isBinary(bytes)) || !/\{\0*[{%#]/.test(bytes.toString('latin1'));
}

const templateIn = defineFact({
  async read({ host: { files } }, source: Source) {
    const { location, url } = source;
    const { localPath, size } = await source.fetch();
    if (size > LARGEST_DIFFED_BYTES && isBinary(files.readPart(localPath, 4096))) return undefined;
    checkTextSize(size, withoutPassword(url));
    const bytes = files.read(localPath) ?? Buffer.alloc(0);
    if (isNoTemplate(bytes)) return undefined;
    return { source: decodeText(bytes, withoutPassword(url)), ...(location.kind === 'tree' && location) };
  },
});

/** `undefined` for a source that is to be copied as it is, such as an image. */
export async function renderUnlessBinary(
  context: Caller,
  source: Source,
  request: TemplateRequest,
  variables: Mapping = new Map(),
): Promise<Rendered | undefined> {
  const template = await templateIn(context, source);
  return (
    template && renderTemplate(context, template, request, layOver(new Map().set('source', source.url), variables))
  );
}

export async function renderSource(...args: Parameters<typeof renderUnlessBinary>): Promise<Rendered> {
  const rendered = await renderUnlessBinary(...args);
  if (rendered) return rendered;
  throw new UserError(`The template ${withoutPassword(args[1].url)} is not UTF-8 text`);
}

/** All the bytes of a source for the file `name`, rendered if a template is asked for. */
export async function readSource(
  context: Caller,
  request: SourceRequest & TemplateRequest,
  name: string,
): Promise<Buffer> {
  const templated = usesTemplate(request);
  const source = await openSource(context, request, name);
  const rendered = templated
    ? await renderUnlessBinary(context, source, request, new Map([['name', name]]))
    : undefined;
  if (rendered) return Buffer.from(rendered.text);
  return context.host.files.read((await source.fetch()).localPath) ?? Buffer.alloc(0);
}

/** A text, such as a path, as it is or rendered if a template is asked for. */
export async function renderText(
  context: ReadContext,
  source: string,
  request: TemplateRequest & { readonly saltenv?: string },
): Promise<string> {
  return usesTemplate(request)
    ? (await renderTemplate(context, { source, saltenv: request.saltenv }, request)).text
    : source;
}
