import { absoluteSlsName, CompileError, REQUISITES, SlsLoader, type SlsTree, verifyHighData } from '@saltern/engine';
import { isMapping, str, type Value } from '@saltern/values';
import { UNKNOWN } from '../jinja/page.ts';
import { asksWhatExists } from '../jinja/sketch.ts';
import { type Entry, isUnknown, knownText, type Outline } from '../outline.ts';
import { type SourceFile, slsNameOf } from '../source-tree.ts';
import type { Templates } from '../templates.ts';
import type { Tools } from '../tools.ts';
import { checkArchive } from './archives.ts';
import { checkArguments, checkNamedFunctions } from './arguments.ts';
import { type Declared, declarationsIn } from './declarations.ts';
import { Requisites } from './requisites.ts';
import { checkSources } from './sources.ts';

export interface StateFile {
  readonly source: SourceFile;
  readonly outline: Outline;
}

const SECTIONS: readonly Value[] = ['include', 'extend', 'exclude'];
const isState = ({ key }: Entry): boolean => !SECTIONS.includes(key) && !str(key).startsWith('__');

/** An entry is verified alone, so it includes nothing. */
const NO_TREE: SlsTree = {
  environments: async () => [],
  names: async () => [],
  expand: async () => [],
  render: async () => undefined,
};

/** Checks the SLS files of the file roots: their includes, states, arguments, sources and requisites. */
export class StateFiles {
  constructor(
    private readonly templates: Templates,
    private readonly tools: Tools,
  ) {}

  /** An `.sls` file that nothing names may as well hold data, such as a formula's sample pillar. */
  async looksLikeStates({ entries, isNoMapping }: Outline): Promise<boolean> {
    if (isNoMapping) return false;
    const states = entries.filter(isState);
    const declared = states.map((entry) => declarationsIn(entry));
    const isCall = ({ fun = '' }: Declared): boolean => /^[a-z_]\w*$/i.test(fun);
    for (const state of declared.flatMap((list) => list ?? []))
      if (await this.tools.knownModules.has('states', `${state.module}.${state.fun}`)) return true;
    // `packages: [vim]` has the shape of a state too.
    const isConvincing = (state: Declared): boolean => isCall(state) && (state.isDotted || state.args.length > 0);
    return declared.every((list, index) => (list ? list.every(isConvincing) : states[index]?.hasGap));
  }

  /** Gives the SLS files that it includes, as `saltenv:name`. */
  async checkIncludes({ source, outline }: StateFile): Promise<string[]> {
    const included: string[] = [];
    for (const entry of outline.entries.filter(({ key }) => key === 'include')) {
      for (const [index, item] of (Array.isArray(entry.value) ? entry.value : []).entries()) {
        const [environment, written] = isMapping(item) ? ([...item][0] ?? []) : [source.saltenv, item];
        const [saltenv, name] = [knownText(environment), knownText(written)];
        const place = entry.lineAt(index);
        if (saltenv === undefined || name === undefined || place.isMixed) continue;
        const file = { sls: slsNameOf(source.path), path: source.path, value: null, placeOf: () => undefined };
        const isSure = !(place.conditions.length > 0 && asksWhatExists(source));
        const found = await this.templates.tree.requireSls(saltenv, absoluteSlsName(name, file) ?? name, place, isSure);
        included.push(...found.map((sls) => `${saltenv}:${sls}`));
      }
    }
    return included;
  }

  /** Gives what it declares and requires, which only all files together can judge. */
  async checkStates({ source, outline }: StateFile): Promise<Requisites> {
    const requisites = new Requisites();
    const family = slsNameOf(source.path).split('.')[0] as string;
    if (outline.isNoMapping) {
      const message = `SLS ${slsNameOf(source.path)} does not render to a dictionary`;
      this.tools.findings.add('error', { kind: 'syntax', place: { file: source.file, line: 1 }, message });
    }
    if (outline.isOpen) requisites.declareUnseen(family);
    for (const entry of outline.entries) {
      if (entry.isPlain && entry.key !== 'include') await this.verify(entry, source);
      for (const declared of isState(entry) ? (declarationsIn(entry) ?? []) : []) {
        requisites.declare(declared, family);
        if (!entry.isPlain) await this.verifyLists(declared, source);
        requisites.wantThoseOf(declared, family, source.saltenv);
        await this.checkDeclared(declared, source);
      }
      for (const id of entry.key === 'extend' && isMapping(entry.value) ? entry.value.keys() : []) {
        const reference = { type: 'id', target: str(id), isBare: true };
        requisites.want({
          ...reference,
          argument: 'extend',
          family,
          saltenv: source.saltenv,
          place: () => entry.lineAt(id),
        });
        for (const declared of declarationsIn(entry, [id]) ?? []) {
          requisites.declare({ ...declared, id: '' }, family);
          requisites.wantThoseOf(declared, family, source.saltenv);
          await this.checkDeclared(declared, source);
        }
      }
    }
    return requisites;
  }

  private async checkDeclared(declared: Declared, source: SourceFile): Promise<void> {
    const { knownModules, findings } = this.tools;
    const { module, fun } = declared;
    if (fun === undefined && (module === 'require' || module === 'watch')) {
      const message = `"${module}" stands beside the state, so it is ignored`;
      const hint = `Write "- ${module}:" among its arguments.`;
      findings.add('warning', { kind: 'syntax', place: declared.line(), message, hint });
    }
    await checkSources(declared, source, this.templates, this.tools);
    if (fun === undefined || /\s/.test(fun) || declared.line().isMixed) return;
    const state = await knownModules.checkState(`${module}.${fun}`, declared.line());
    if (state) checkArguments(state, declared, findings);
    if (state && module === 'archive') await checkArchive(declared, findings);
    await checkNamedFunctions(declared, knownModules);
  }

  /** In a declaration that a template shapes, `names` and each requisite are judged alone. */
  private async verifyLists({ args, entry }: Declared, source: SourceFile): Promise<void> {
    for (const { name, value, lineAt } of args.filter(({ name }) => name === 'names' || REQUISITES.has(name))) {
      if ((value === null && entry.hasGap) || (!Array.isArray(value) && isUnknown(value)) || lineAt().isMixed) continue;
      const known = Array.isArray(value)
        ? value.filter((item, index) => !isUnknown(item) && !lineAt(index).isMixed)
        : value;
      const alone = new Map([['test', ['nop', new Map([[name, known]])]]]);
      await this.verify(
        { ...entry, key: str(entry.key).replaceAll(UNKNOWN, '*'), value: alone, lineAt: () => lineAt() },
        source,
      );
    }
  }

  /** The engine's own judgement of a declaration's shape. */
  private async verify({ key, value, lineAt }: Entry, { path, saltenv }: SourceFile): Promise<void> {
    const loader = new SlsLoader(NO_TREE, false);
    const placeOf = (at: readonly Value[]) => ({ file: '', line: lineAt(...at.slice(1)).line });
    try {
      await loader.addFile({ value: new Map([[key, value]]), sls: slsNameOf(path), saltenv, placeOf });
      verifyHighData(loader.finish());
    } catch (error) {
      if (!(error instanceof CompileError)) throw error;
      for (const fault of error.faults) {
        const [message = '', line, hint] = fault.split(/\n+:(\d+)\n?/);
        const place = { file: lineAt().file, line: Number(line ?? lineAt().line) };
        this.tools.findings.add('error', { kind: 'syntax', place, message, hint });
      }
    }
  }
}
