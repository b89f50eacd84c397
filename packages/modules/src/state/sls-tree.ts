import { type RenderRequest, renderData } from '@saltern/template';
import { findSls, listSls } from '@saltern/tree';

import type { ReadContext, SlsFile, SlsTree } from '@saltern/engine';

export async function renderSls(context: ReadContext, request: RenderRequest): Promise<SlsFile> {
  const rendered = await renderData(request, await context.renderEnvironment());
  const { sls, saltenv, path } = request;
  return { value: rendered.value, placeOf: (keys) => rendered.placeOf(keys), sls, saltenv, path };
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
