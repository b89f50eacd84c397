import { type RenderEnvironment, type RenderedData, renderData } from '@saltern/template';
import { clone, type Mapping, UserError, type Value } from '@saltern/values';
import type { ReactorFile } from './files.ts';

/** An event is only ever a variable, so nothing in it is run as Jinja; and as foreign text it adds nothing to the YAML. */
export async function renderReactorFile(
  file: ReactorFile,
  event: { readonly tag: string; readonly data: Value },
  environment: RenderEnvironment,
): Promise<RenderedData> {
  const source = await file.read();
  if (source === undefined) throw new UserError('There is no such file');
  // A template may change its variables, and the next file must not see that.
  const data = clone(event.data);
  environment.provenance?.masks.add([event.tag, data], 'foreign');
  const variables: Mapping = new Map<Value, Value>([['tag', event.tag]]).set('data', data);
  const { value, ...rendered } = await renderData(
    { source, path: file.path, saltenv: file.saltenv, variables },
    environment,
  );
  return { ...rendered, value: environment.provenance?.marks.plain(value) ?? value };
}
