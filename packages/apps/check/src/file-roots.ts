import type { Mapping } from '@saltern/values';
import { checkReactions, holdsReactions } from './reactor-files.ts';
import { slsNameOf, type TreePath } from './source-tree.ts';
import { Declarations, type Requisites } from './states/requisites.ts';
import { type StateFile, StateFiles } from './states/state-files.ts';
import type { Templates } from './templates.ts';
import type { GiveWay, Tools } from './tools.ts';
import { checkTopFile } from './top-files.ts';

export interface FileRootsOptions {
  readonly topPath: string;
  readonly nodegroups: Mapping;
  /** Whether a file on this machine belongs to the pillar, whose folder may lie within the file roots. */
  isPillar(file: string): boolean;
}

interface ReadSls {
  /** What a top file names, as `saltenv:name`. */
  readonly grants?: readonly string[];
  readonly file?: StateFile;
  readonly looksLikeStates?: boolean;
}

/** Documents and samples may show calls that are never made. */
const NO_TEMPLATE = /\.(sls|md|rst|adoc|example|sample)$|^_[a-z]+\//i;
const DECLARATIONS = 'declarations';

/** Checks the top files, the SLS files and the templates of the file roots. */
export class FileRoots {
  /** Of each file that counts as states, by its path on this machine, as of the latest check of it. */
  readonly requisites = new Map<string, Requisites>();
  private readonly states: StateFiles;
  private declared = '';

  constructor(
    readonly templates: Templates,
    private readonly options: FileRootsOptions,
    private readonly tools: Tools,
  ) {
    this.states = new StateFiles(templates, tools);
  }

  async checkAll(giveWay: GiveWay): Promise<void> {
    const { tree } = this.templates;
    const { memo } = this.tools;
    const files = new Map<string, Required<Omit<ReadSls, 'grants'>>>();
    const named = new Set<string>();
    for (const at of await tree.paths((path) => path.endsWith('.sls'))) {
      await giveWay();
      const { grants = [], file, looksLikeStates = false } = await this.read(at);
      for (const sls of grants) named.add(sls);
      const key = `${at.saltenv}:${slsNameOf(at.path)}`;
      // `a.sls` wins over `a/init.sls`, which `a.init` still reaches.
      if (file) files.set(files.has(key) ? `${key}.init` : key, { file, looksLikeStates });
    }

    for (const [sls, { file, looksLikeStates }] of files)
      if (looksLikeStates && !memo.templates.has(file.source.file)) named.add(sls);
    const checked = new Map<StateFile, Requisites>();
    for (const sls of named) {
      await giveWay();
      const file = files.get(sls)?.file;
      if (!file) continue;
      for (const included of await this.includesOf(file)) named.add(included);
      checked.set(file, await this.statesOf(file));
    }
    this.requisites.clear();
    for (const [{ source }, own] of checked) this.requisites.set(source.file, own);
    await this.checkRequisites(checked, giveWay);

    // Formulas compute the names of their templates, so any file that calls a function may be one.
    for (const at of await tree.paths((path) => !NO_TEMPLATE.test(path))) {
      await giveWay();
      await this.checkIfTemplate(at);
    }
  }

  /** One file alone, against the others as they last were. `isTemplate`: another file renders or imports it. */
  async checkOne(at: TreePath, isTemplate: boolean): Promise<void> {
    const { tree } = this.templates;
    if (!at.path.endsWith('.sls')) {
      const source = isTemplate ? await tree.read(at.saltenv, at.path) : undefined;
      if (source) await this.templates.checkTemplate(source);
      else if (!NO_TEMPLATE.test(at.path)) await this.checkIfTemplate(at);
      return;
    }
    const { file, looksLikeStates } = await this.read(at);
    if (!file || !(this.requisites.has(file.source.file) || (looksLikeStates && !isTemplate))) return;
    await this.includesOf(file);
    const own = await this.statesOf(file);
    // Until all files have been read, no target can be called missing.
    if (this.declared !== '') await new Declarations(this.requisites.values()).report(own, tree);
  }

  private read(at: TreePath): Promise<ReadSls> {
    const { templates, options, tools } = this;
    return templates.tree.step('read', at, async () => {
      const source = await templates.tree.read(at.saltenv, at.path);
      if (!source || options.isPillar(source.file)) return {};
      if (source.path === options.topPath)
        return { grants: (await checkTopFile(source, templates, options.nodegroups, tools)).map(({ sls }) => sls) };
      const outline = await templates.outline(source, slsNameOf(source.path));
      if (!holdsReactions(outline))
        return { file: { source, outline }, looksLikeStates: await this.states.looksLikeStates(outline) };
      await checkReactions(outline, tools.knownModules);
      return {};
    });
  }

  private includesOf(file: StateFile): Promise<string[]> {
    return this.templates.tree.step('includes', file.source, () => this.states.checkIncludes(file), 'read');
  }

  private async statesOf(file: StateFile): Promise<Requisites> {
    const own = await this.templates.tree.step('states', file.source, () => this.states.checkStates(file), 'read');
    this.requisites.set(file.source.file, own);
    return own;
  }

  private async checkRequisites(checked: ReadonlyMap<StateFile, Requisites>, giveWay: GiveWay): Promise<void> {
    const { tree } = this.templates;
    const { memo } = this.tools;
    // Most edits change no ID, and so leave the other files' verdicts standing.
    const declared = `${DECLARATIONS}${Array.from(checked.values(), ({ summary }) => summary).join('')}`;
    if (declared !== this.declared) memo.forget(DECLARATIONS);
    this.declared = declared;
    let all: Declarations | undefined;
    for (const [{ source }, own] of checked) {
      await giveWay();
      const report = (): Promise<void> => {
        memo.reads(DECLARATIONS);
        all ??= new Declarations(checked.values());
        return all.report(own, tree);
      };
      await tree.step('requisites', source, report, 'states');
    }
  }

  private checkIfTemplate(at: TreePath): Promise<void> {
    const { templates, options } = this;
    return templates.tree.step('guess', at, async () => {
      const source = await templates.tree.read(at.saltenv, at.path, false);
      if (source && /\bsalt[.[]/.test(source.text) && !options.isPillar(source.file))
        await templates.checkPossibleTemplate(source);
    });
  }
}
