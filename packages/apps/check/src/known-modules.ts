import { ArgumentError, bindArguments } from '@saltern/arguments';
import { type FunctionDefinition, type StateDefinition, suggestName } from '@saltern/engine';
import { loadMaster } from '@saltern/master';
import { KINDS, type KindName, type Registry, type Source, splitName, tableSource } from '@saltern/registry';
import { ANY_NAME, createBuiltInCatalog } from '@saltern/runtime';
import { didYouMean, type Place, type Value } from '@saltern/values';
import * as z from 'zod';
import type { FindingKind, Findings } from './findings.ts';
import { UNKNOWN } from './jinja/page.ts';
import type { Lender } from './lender.ts';

export interface GivenArguments {
  readonly positional: number;
  readonly keywords: readonly string[];
}

export interface OwnModule {
  readonly kind: KindName;
  readonly module: string;
  readonly file: string;
  readonly text: string;
}

type Kind = 'functions' | 'states';

const FOLDERS = { functions: 'modules', states: 'states' } as const;

/** What can be called: the built-in catalog, and the user's own modules as far as their text tells. */
export class KnownModules {
  private readonly catalog = createBuiltInCatalog();
  /** The files of the user's modules. */
  readonly ownFiles: OwnModule[] = [];
  /** By kind and name, the words in the source of each of the user's modules. */
  private readonly own = new Map<KindName, Map<string, Set<string>>>();

  /** `isPartial`: more modules may be in git. */
  constructor(
    private readonly findings: Findings,
    private readonly lender: Lender,
    private readonly setup: { readonly isPartial: boolean; readonly isMasterless: boolean },
  ) {}

  addOwn(kind: KindName, module: string, { file, text }: Pick<OwnModule, 'file' | 'text'>): void {
    this.ownFiles.push({ kind, module, file, text });
    const modules = this.own.get(kind) ?? new Map<string, Set<string>>();
    modules.set(module, new Set([...(modules.get(module) ?? []), ...(text.match(/\w+/g) ?? [])]));
    this.own.set(kind, modules);
  }

  /** The user's files of a kind, none of which is loaded: each has a stand-in, by default one that cannot be called. */
  readonly tree = <Definition>(kind: KindName, standIn = (_name: string) => ({}) as Definition): Source<Definition> =>
    tableSource(new Map([...(this.own.get(kind)?.keys() ?? [])].map((name) => [name, standIn(name)])));

  /** Reports an extension, such as a renderer, that neither the user nor Saltern has. */
  checkExtension(known: Registry<unknown>, subject: string, kind: FindingKind, place: Place): void {
    if (known.find(subject) !== undefined) return;
    const message = `Saltern has no ${KINDS[known.kind].noun} '${subject}'`;
    const observation = { kind, place, subject, message, hint: known.hintFor(subject) };
    if (known.whyMissing(subject) !== undefined) this.findings.add('error', observation);
    else this.lender.report(this.lender.has(known.kind, subject), observation);
  }

  /** Reports a function that there is not, or arguments that it would refuse whatever their values. */
  async checkFunction(name: string, place: Place, given?: GivenArguments): Promise<void> {
    const definition = await this.find('functions', name, place, () => this.catalog.findFunction(name));
    if (definition && given) this.checkArguments(name, definition, given, place);
  }

  /** The same for a call whose first argument, where that is plain text, may name a runner or a wheel function. */
  async checkCall(name: string, first: string | undefined, place: Place, given?: GivenArguments): Promise<void> {
    await this.checkFunction(name, place, given);
    if (first !== undefined && name === 'saltutil.wheel') await this.checkOnMaster('wheel', first, place);
    if (first !== undefined && name === 'saltutil.runner') await this.checkRunnerOfTemplate(first, place);
  }

  private async checkRunnerOfTemplate(name: string, place: Place): Promise<void> {
    const { RUNNERS } = await loadMaster();
    if (!this.setup.isMasterless || !RUNNERS.has(name) || this.isOwn('runners', name))
      return this.checkOnMaster('runner', name, place);
    const message = `Without a master, a pillar can only call runners of your own, and not '${name}'`;
    this.findings.add('error', { kind: 'function', place, subject: name, message });
  }

  /** Reports a state function that there is not. Gives the definition of a built-in one. */
  checkState(name: string, place: Place): Promise<StateDefinition | undefined> {
    return this.find('states', name, place, () => this.catalog.findState(name));
  }

  async has(kind: Kind, name: string): Promise<boolean> {
    const definition = kind === 'states' ? this.catalog.findState(name) : this.catalog.findFunction(name);
    return this.isOwn(FOLDERS[kind], name) || (await definition) !== undefined;
  }

  async checkOnMaster(kind: 'runner' | 'wheel', name: string, place: Place): Promise<void> {
    const { RUNNERS, WHEEL } = await loadMaster();
    const names = [...(kind === 'runner' ? RUNNERS : WHEEL).keys()];
    if (name.includes(UNKNOWN) || names.includes(name)) return;
    if (kind === 'runner' && this.isOwn('runners', name)) return;
    const message = `Saltern has no ${kind === 'runner' ? 'runner' : 'wheel function'} '${name}'`;
    const observation = { kind: 'function', place, subject: name, message, hint: didYouMean(name, names) } as const;
    if (kind === 'wheel') this.findings.add('error', observation);
    else this.lender.report(this.lender.has('runners', name), observation);
  }

  private isOwn(kind: KindName, name: string): boolean {
    const [module, member] = splitName(name);
    return [module, ANY_NAME].some((own) => this.own.get(kind)?.get(own)?.has(member));
  }

  private async find<Definition>(
    kind: Kind,
    name: string,
    place: Place,
    lookUp: () => Promise<Definition | undefined>,
  ): Promise<Definition | undefined> {
    const [module = ''] = name.split('.');
    const [findingKind, noun] =
      kind === 'states' ? (['state', 'state function'] as const) : (['function', 'function'] as const);
    const subject = name.replaceAll(UNKNOWN, '*');
    if (subject !== name) {
      const hasMembers = Object.keys((await this.catalog.module(module))?.[kind] ?? {}).length > 0;
      if (hasMembers || module.includes(UNKNOWN) || this.own.get(FOLDERS[kind])?.has(module)) {
        this.findings.add('undecided', {
          kind: findingKind,
          place,
          subject,
          message: `The ${noun} '${subject}' is computed`,
        });
        return undefined;
      }
    }
    if (this.isOwn(FOLDERS[kind], name)) return undefined;
    const definition = await lookUp();
    if (definition) return definition;
    const hint =
      (await suggestName(this.catalog, name, kind)) ??
      (this.setup.isPartial ? 'Modules in git are not read.' : undefined);
    this.lender.report(this.lender.has(FOLDERS[kind], name), {
      kind: findingKind,
      place,
      subject,
      message: `Saltern has no ${noun} '${subject}'`,
      hint,
    });
    return undefined;
  }

  private checkArguments(name: string, definition: FunctionDefinition, given: GivenArguments, place: Place): void {
    const args = z.object(
      Object.fromEntries(Object.keys(definition.args.shape).map((key) => [key, z.unknown().optional()])),
    );
    const keywords = new Map<Value, Value>(given.keywords.map((keyword) => [keyword, true]));
    try {
      bindArguments({ ...definition, args }, Array(given.positional).fill(true), keywords);
    } catch (error) {
      if (!(error instanceof ArgumentError)) throw error;
      this.findings.add('error', {
        kind: 'argument',
        place,
        subject: name,
        message: `${name}: ${error.message}`,
        hint: error.hint,
      });
    }
  }
}
