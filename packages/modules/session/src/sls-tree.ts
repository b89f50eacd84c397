import type { ReadContext, SlsFile, SlsTree } from '@saltern/engine';
import { type RenderEnvironment, type RenderRequest, renderData } from '@saltern/template';
import { expandSls, findSls, listSls } from '@saltern/tree';
import { clone, type Mapping } from '@saltern/values';

/** Finding a line means reading the file again, so a file with thousands of faults has only the first ones placed. */
const MOST_PLACES = 50;

/**
 * Gives the environment for each SLS file of a run. As in Salt, what they do to `pillar` and `opts` reaches no function
 * and no managed file, nor the other way round. Grains stay the job's own, and a change to one brings a new pillar.
 */
export function slsEnvironments(context: ReadContext): () => Promise<RenderEnvironment> {
  const opts = clone(context.opts);
  let copied: { readonly original: Mapping; readonly pillar: Mapping } | undefined;
  return async () => {
    const shared = await context.renderEnvironment();
    if (copied?.original !== shared.pillar) copied = { original: shared.pillar, pillar: clone(shared.pillar) };
    return { ...shared, pillar: copied.pillar, opts };
  };
}

export async function renderSls(environment: RenderEnvironment, request: RenderRequest): Promise<SlsFile> {
  const rendered = await renderData(request, environment);
  const { sls, saltenv, path } = request;
  let placed = 0;
  const placeOf: SlsFile['placeOf'] = (keys) => (placed++ < MOST_PLACES ? rendered.placeOf(keys) : { file: path });
  return { value: rendered.value, placeOf, placesOf: rendered.placesOf, sls, saltenv, path };
}

/** The SLS files behind `salt://`. `onRendered` is told how long each one took, and `onRead` of each template's text. */
export function slsTreeOf(
  context: ReadContext,
  onRendered?: (path: string, durationMs: number) => void,
  onRead?: (saltenv: string, path: string, text: string | undefined) => void,
): SlsTree {
  const names = new Map<string, Promise<string[]>>();
  const environment = slsEnvironments(context);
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
      onRead?.(saltenv, found.path, found.source);
      const shared = await environment();
      const readTemplate: RenderEnvironment['readTemplate'] = async (path, from) => {
        const text = await shared.readTemplate(path, from);
        onRead?.(from, path, text);
        return text;
      };
      const file = await renderSls(
        { ...shared, readTemplate },
        { source: found.source, path: found.path, saltenv, sls },
      );
      onRendered?.(found.path, performance.now() - began);
      return file;
    },
  };
}
