import type { Mapping } from '@saltern/values';
import { checkReactions, holdsReactions } from './reactor-files.ts';
import { slsNameOf } from './source-tree.ts';
import { type StateFile, StateFiles } from './states/state-files.ts';
import type { Templates } from './templates.ts';
import type { Tools } from './tools.ts';
import { checkTopFile } from './top-files.ts';

export interface FileRootsOptions {
  readonly topPath: string;
  readonly nodegroups: Mapping;
  /** Whether a file on this machine belongs to the pillar, whose folder may lie within the file roots. */
  isPillar(file: string): boolean;
}

/** Documents and samples may show calls that are never made. */
const NO_TEMPLATE = /\.(sls|md|rst|adoc|example|sample)$|^_[a-z]+\//i;

/** Checks the top files, the SLS files and the templates of the file roots. */
export async function checkFileRoots(templates: Templates, options: FileRootsOptions, tools: Tools): Promise<void> {
  const { tree } = templates;
  const files = new Map<string, StateFile>();
  const named = new Set<string>();
  for await (const source of tree.sources((path) => path.endsWith('.sls'))) {
    if (options.isPillar(source.file)) continue;
    if (source.path === options.topPath) {
      for (const { sls } of await checkTopFile(source, templates, options.nodegroups, tools)) named.add(sls);
      continue;
    }
    const [sls, outline] = [slsNameOf(source.path), await templates.outline(source, slsNameOf(source.path))];
    const key = `${source.saltenv}:${sls}`;
    if (holdsReactions(outline)) await checkReactions(outline, tools.knownModules);
    // `a.sls` wins over `a/init.sls`, which `a.init` still reaches.
    else files.set(files.has(key) ? `${key}.init` : key, { source, outline });
  }

  const states = new StateFiles(templates, tools);
  for (const [sls, { source, outline }] of files)
    if (!templates.pulledIn.has(source.file) && (await states.looksLikeStates(outline))) named.add(sls);
  for (const sls of named) {
    const file = files.get(sls);
    if (!file) continue;
    for (const included of await states.checkIncludes(file)) named.add(included);
    await states.checkStates(file);
  }
  await states.finish();

  // Formulas compute the names of their templates, so any file that calls a function may be one.
  for await (const source of tree.sources((path) => !NO_TEMPLATE.test(path), false))
    if (/\bsalt[.[]/.test(source.text) && !options.isPillar(source.file)) await templates.checkPossibleTemplate(source);
}
