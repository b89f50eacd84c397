import { clone } from '@saltern/data';
import type { ReadContext, SlsFile, SlsTree } from '@saltern/engine';
import { type RenderEnvironment, type RenderRequest, renderData } from '@saltern/template';
import { expandSls, findSls, listSls } from '@saltern/tree';

/** Finding a line means reading the file again, so a file with thousands of faults has only the first ones placed. */
const MOST_PLACES = 50;

/** As in Salt, what SLS files do to these variables reaches no function and no managed file, nor the other way round. */
export async function slsEnvironment(context: ReadContext): Promise<RenderEnvironment> {
  const shared = await context.renderEnvironment();
  return { ...shared, grains: clone(shared.grains), pillar: clone(shared.pillar), opts: clone(shared.opts) };
}

export async function renderSls(environment: RenderEnvironment, request: RenderRequest): Promise<SlsFile> {
  const rendered = await renderData(request, environment);
  const { sls, saltenv, path } = request;
  let placed = 0;
  const placeOf: SlsFile['placeOf'] = (keys) => (placed++ < MOST_PLACES ? rendered.placeOf(keys) : { file: path });
  return { value: rendered.value, placeOf, sls, saltenv, path };
}

/** The SLS files behind `salt://`. `onRendered` is told how long each one took. */
export function slsTreeOf(context: ReadContext, onRendered?: (path: string, durationMs: number) => void): SlsTree {
  const names = new Map<string, Promise<string[]>>();
  let environment: Promise<RenderEnvironment> | undefined;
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
      environment ??= slsEnvironment(context);
      const file = await renderSls(await environment, { source: found.source, path: found.path, saltenv, sls });
      onRendered?.(found.path, performance.now() - began);
      return file;
    },
  };
}
