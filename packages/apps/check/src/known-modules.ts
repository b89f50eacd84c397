import { ArgumentError, bindArguments } from '@saltern/arguments';
import { type FunctionDefinition, type StateDefinition, suggestName } from '@saltern/engine';
import { loadMaster } from '@saltern/master';
import { type KindName, type Source, splitName, tableSource } from '@saltern/registry';
import { ANY_NAME, createBuiltInCatalog } from '@saltern/runtime';
import { didYouMean, type Place, type Value } from '@saltern/values';
import * as z from 'zod';
import type { Findings } from './findings.ts';
import { UNKNOWN } from './jinja/page.ts';

export interface GivenArguments {
  readonly positional: number;
  readonly keywords: readonly string[];
}

type Kind = 'functions' | 'states';

/** What can be called: the built-in catalog, and the user's own modules as far as their text tells. */
export class KnownModules {
  private readonly catalog = createBuiltInCatalog();
  /** The words in the source of each of the user's modules. */
  private readonly own = { functions: new Map<string, Set<string>>(), states: new Map<string, Set<string>>() };

  private readonly files = new Map<KindName, string[]>();

  /** `isPartial`: more modules may be in git. */
  constructor(
    private readonly findings: Findings,
    private readonly isPartial: boolean,
  ) {}

  addOwn(kind: Kind, module: string, source: string): void {
    this.own[kind].set(module, new Set([...(this.own[kind].get(module) ?? []), ...(source.match(/\w+/g) ?? [])]));
  }

  addFile(kind: KindName, name: string): void {
    this.files.set(kind, [...(this.files.get(kind) ?? []), name]);
  }

  /** The tree's files of a kind, none of which is loaded: each has a stand-in, by default one that cannot be called. */
  readonly tree = <Definition>(kind: KindName, standIn = (_name: string) => ({}) as Definition): Source<Definition> =>
    tableSource(new Map(this.files.get(kind)?.map((name) => [name, standIn(name)])));

  /** Reports a function that there is not, or arguments that it would refuse whatever their values. */
  async checkFunction(name: string, place: Place, given?: GivenArguments): Promise<void> {
    const definition = await this.find('functions', name, place, () => this.catalog.findFunction(name));
    if (definition && given) this.checkArguments(name, definition, given, place);
  }

  /** Reports a state function that there is not. Gives the definition of a built-in one. */
  checkState(name: string, place: Place): Promise<StateDefinition | undefined> {
    return this.find('states', name, place, () => this.catalog.findState(name));
  }

  async has(kind: Kind, name: string): Promise<boolean> {
    const definition = kind === 'states' ? this.catalog.findState(name) : this.catalog.findFunction(name);
    return this.isOwn(kind, name) || (await definition) !== undefined;
  }

  async checkOnMaster(kind: 'runner' | 'wheel', name: string, place: Place): Promise<void> {
    const { RUNNERS, WHEEL } = await loadMaster();
    const names = [...(kind === 'runner' ? RUNNERS : WHEEL).keys()];
    if (name.includes(UNKNOWN) || names.includes(name)) return;
    if (kind === 'runner' && this.files.get('runners')?.includes(splitName(name)[0])) return;
    const message = `Saltern has no ${kind === 'runner' ? 'runner' : 'wheel function'} '${name}'`;
    this.findings.add('error', { kind: 'function', place, subject: name, message, hint: didYouMean(name, names) });
  }

  private isOwn(kind: Kind, name: string): boolean {
    const [module = '', member = ''] = name.split('.');
    return [module, ANY_NAME].some((own) => this.own[kind].get(own)?.has(member));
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
      if (hasMembers || module.includes(UNKNOWN) || this.own[kind].has(module)) {
        this.findings.add('undecided', {
          kind: findingKind,
          place,
          subject,
          message: `The ${noun} '${subject}' is computed`,
        });
        return undefined;
      }
    }
    if (this.isOwn(kind, name)) return undefined;
    const definition = await lookUp();
    if (definition) return definition;
    const hint =
      (await suggestName(this.catalog, name, kind)) ?? (this.isPartial ? 'Modules in git are not read.' : undefined);
    this.findings.add('error', {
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
