// Apart from the rest, so that a plain command does not wait for the renderers to load.

import {
  type FileContent,
  findSource,
  locate,
  type ReadContext,
  renderSource,
  renderText,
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

export const renderCommand = (context: ReadContext, text: string, request: Omit<ScriptSource, 'source'>) =>
  renderText(context, text, { template: request.template, saltenv: request.saltenv });

export async function fetchScript(context: ReadContext, request: ScriptSource): Promise<FileContent | undefined> {
  const { source: url, saltenv } = request;
  const file = await findSource(context, url, { saltenv });
  if (file === undefined || !usesTemplate(request)) return file && { copyOf: file.localPath };
  const source = { url, location: locate(context, url, saltenv), fetch: async () => file };
  return (await renderSource(context, source, request, request.variables)).text;
}
