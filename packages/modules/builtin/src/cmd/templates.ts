// Apart from the rest, so that a plain command does not wait for the renderers to load.

import {
  type FileContent,
  findSource,
  locate,
  type ReadContext,
  renderSource,
  renderTemplate,
  type TemplateRequest,
  usesTemplate,
} from '@saltern/kit';
import type { Mapping } from '@saltern/values';

export interface ScriptSource extends TemplateRequest {
  readonly source: string;
  readonly saltenv?: string;
  /** For the template, under `defaults` and `context`. */
  readonly variables?: Mapping;
}

export async function renderText(
  context: ReadContext,
  source: string,
  { template, saltenv }: Pick<ScriptSource, 'template' | 'saltenv'>,
): Promise<string> {
  return usesTemplate({ template }) ? (await renderTemplate(context, { source, saltenv }, { template })).text : source;
}

export async function fetchScript(context: ReadContext, request: ScriptSource): Promise<FileContent | undefined> {
  const { source: url, saltenv } = request;
  const file = await findSource(context, url, { saltenv });
  if (file === undefined || !usesTemplate(request)) return file && { copyOf: file.localPath };
  const source = { url, location: locate(context, url, saltenv), fetch: async () => file };
  return (await renderSource(context, source, request, request.variables)).text;
}
