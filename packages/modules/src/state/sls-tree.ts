import type { ReadContext, SlsFile, SlsTree } from '@saltern/engine';
import { type RenderRequest, renderData } from '@saltern/template';
import { expandSls, findSls, listSls } from '@saltern/tree';

/** Finding a line means reading the file again, so a file with thousands of faults has only the first ones placed. */
const MOST_PLACES = 50;

export async function renderSls(context: ReadContext, request: RenderRequest): Promise<SlsFile> {
  const rendered = await renderData(request, await context.renderEnvironment());
  const { sls, saltenv, path } = request;
  let placed = 0;
  const placeOf: SlsFile['placeOf'] = (keys) => (placed++ < MOST_PLACES ? rendered.placeOf(keys) : { file: path });
  return { value: rendered.value, placeOf, sls, saltenv, path };
}

/** The SLS files behind `salt://`. `onRendered` is told how long each one took. */
export function slsTreeOf(context: ReadContext, onRendered?: (path: string, durationMs: number) => void): SlsTree {
  const names = new Map<string, Promise<string[]>>();
  return {
    environments: () => context.files.environments(),
    names(saltenv) {
      const listing = names.get(saltenv) ?? listSls(context.files, saltenv);
      names.set(saltenv, listing);
      return listing;
    },
    expand: (saltenv, pattern) => expandSls(context.files, saltenv, pattern),
    async render(saltenv, sls) {
      const found = await findSls(context.files, saltenv, sls);
      if (found === undefined) return undefined;
      const began = performance.now();
      const file = await renderSls(context, { source: found.source, path: found.path, saltenv, sls });
      onRendered?.(found.path, performance.now() - began);
      return file;
    },
  };
}
