import { type Chunk, compileChunks, SlsLoader, type SlsTree } from '@saltern/engine';
import { Session } from '@saltern/session';
import { renderData } from '@saltern/template';
import { findSls } from '@saltern/tree';
import { append, clone, isMapping, lookup, oncePer, repr, str, type Value } from '@saltern/values';
import { type Fault, placed } from '../compile/attempt.ts';
import { type Contents, ContentsReader, isOn } from '../compile/contents.ts';
import { compileStates, type Highstate, matchTops, syncedFor } from '../compile/highstate.ts';
import { safeCause } from './causes.ts';
import { type LineShower, lineShower } from './lines.ts';
import { labelFor, MarkedPillar } from './marked-pillar.ts';

/** How the texts of one minion at one revision may be shown. */
export interface Shown {
  nameOf(chunk: Chunk, which: 'id' | 'name'): Promise<string>;
  argumentOf(chunk: Chunk, name: string, real: Value): Promise<string>;
  pillarAt(key: string): string;
  /** Text where no line may be shown. */
  linesOf(chunk: Chunk, contents: Contents, real: readonly string[]): Promise<LineShower | string>;
  faults(): Promise<string[]>;
  /** The last step for a diff or a message. */
  finish(text: string): string;
}

const asItIs =
  (lines: readonly string[]): LineShower =>
  (index) =>
    (lines[index] as string).replace(/\n$/, '');

export const withPillar = ({ faults, pillar }: Highstate): Shown => ({
  argumentOf: async (_chunk, _name, real) => repr(real),
  pillarAt: (key) => repr(lookup(pillar ?? null, key) ?? null),
  nameOf: async (chunk, which) => chunk[which],
  linesOf: async (_chunk, _contents, real) => asItIs(real),
  faults: async () => faults.map((fault) => placed(fault, fault.message)),
  finish: (text) => text,
});

/** The IDs, names and lines that an SLS file has as they are. */
const spelledIn = (source: string): Set<string> =>
  new Set(
    source.split('\n').flatMap((line) => {
      const bare = line.trim().replace(/^- (\w+: )?|:$/g, '');
      return [line.trim(), bare, bare.replace(/^(['"])(.*)\1$/, '$2')];
    }),
  );

/** Renders again from the marked pillar, but only the files that have something to show. */
export class WithoutPillar implements Shown {
  #pillar: MarkedPillar | undefined;
  #job: Promise<Session> | undefined;

  constructor(private readonly real: Highstate) {}

  get #marked(): MarkedPillar {
    this.#pillar ??= new MarkedPillar(this.real.pillar ?? new Map(), this.real.minion.pillar);
    return this.#pillar;
  }

  /** The faults of a pillar that did not compile may quote it. */
  get hidesNothing(): boolean {
    return this.real.pillar !== undefined && !this.#marked.hasMarks;
  }

  pillarAt(key: string): string {
    return this.#marked.label(repr(lookup(this.#marked.pillar, key) ?? null));
  }

  async argumentOf(chunk: Chunk, name: string, real: Value): Promise<string> {
    const { twins, plain } = await this.#slsOf(chunk);
    const values = (twins.id.get(chunk.id) ?? []).flatMap(({ args }) =>
      args.has(name) ? [plain(args.get(name) ?? null)] : [],
    );
    const twin = values.find((value) => this.#marked.expand(str(value)) === str(real));
    return twin === undefined ? labelFor() : this.#marked.label(repr(twin));
  }

  finish(text: string): string {
    return this.#marked.withoutLongValues(text);
  }

  async nameOf(chunk: Chunk, which: 'id' | 'name'): Promise<string> {
    const { twins, spelled } = await this.#slsOf(chunk);
    const twin = twins[which].get(chunk[which])?.[0];
    if (twin) return this.#marked.label(twin[which]);
    const key = this.#marked.keyOfLine(chunk[which]);
    if (key === undefined && spelled.has(chunk[which])) return chunk[which];
    return key === undefined ? `${labelFor()} (${chunk.module}.${chunk.fun} in ${chunk.sls})` : labelFor(key);
  }

  async linesOf(chunk: Chunk, contents: Contents, real: readonly string[]): Promise<LineShower | string> {
    if (['show_changes', 'show_diff'].some((name) => chunk.args.has(name) && !isOn(chunk.args.get(name))))
      return '<show_changes=False>';
    if (contents.made === undefined && contents.file)
      return this.real.revision.isPublic(contents.file) ? asItIs(real) : 'Replace file that is not in the repository';
    const { twins, spelled, reader } = await this.#slsOf(chunk);
    const alike = twins.id.get(chunk.id)?.filter(({ module }) => module === chunk.module) ?? [];
    const twin = alike.find(({ name }) => this.#marked.expand(name) === chunk.name) ?? alike[0];
    // Without a twin, the template gets none of the real arguments but the name of its language.
    const bare = { ...chunk, name: labelFor(), args: new Map([['template', chunk.args.get('template') ?? null]]) };
    const again = await this.#quietly(() => reader.again(twin ?? bare, contents));
    const texts = {
      real,
      marked: typeof again?.made === 'string' ? again.made : undefined,
      realOrigins: contents.rendered,
      markedOrigins: again?.rendered,
      isSpelled: (line: string) => spelled.has(line.trim()),
    };
    return lineShower(texts, this.#marked);
  }

  /** A message is shown if the marked pillar brings about the same one. */
  async faults(): Promise<string[]> {
    const { real } = this;
    const attempt = real.revision.attempt('states', real.minion);
    if (real.tops) await compileStates(real, this.#marked.pillar, real.tops, attempt);
    else if (real.pillar) await matchTops(real, this.#marked.pillar, attempt);
    const twins = new Map(attempt.faults.map(({ message }) => [this.#marked.expand(message), message]));
    const wordsOf = (fault: Fault): string => {
      const twin = twins.get(fault.message);
      return twin === undefined ? safeCause(fault) : this.#marked.label(twin);
    };
    return real.faults.map((fault) => placed(fault, wordsOf(fault)));
  }

  /** A mark may not suit what a template does with it, and then there is less to show. */
  #quietly<T>(work: () => Promise<T>): Promise<T | undefined> {
    return this.real.revision.attempt('states', this.real.minion).tries(work);
  }

  async #session(): Promise<Session> {
    const { minion, revision, tops } = this.real;
    const job = await revision.jobOf(
      minion,
      this.#marked.pillar,
      syncedFor(minion, tops),
      revision.attempt('states', minion),
    );
    return new Session(job, {});
  }

  #slsOf({ saltenv = 'base', sls = '' }: Chunk) {
    return this.#rendered(saltenv)(sls);
  }

  readonly #rendered = oncePer((saltenv: string) =>
    oncePer(async (sls: string) => {
      this.#job ??= this.#session();
      const session = await this.#job;
      const { context } = session;
      const file = await findSls(context.files, saltenv, sls);
      const chunks = await this.#quietly(async () => {
        const environment = await context.renderEnvironment();
        const request = { source: '', ...file, saltenv, sls };
        const { value } = await renderData(request, { ...environment, pillar: clone(environment.pillar) });
        if (isMapping(value)) value.delete('include');
        const loader = new SlsLoader({} as SlsTree, false);
        await loader.addFile({ value, saltenv, sls, placeOf: () => undefined });
        return compileChunks(loader.finish()).filter(({ fun }) => fun !== '');
      });
      const twins = { id: new Map<string, Chunk[]>(), name: new Map<string, Chunk[]>() };
      for (const chunk of chunks ?? []) {
        for (const which of ['id', 'name'] as const) {
          const real = this.#marked.expand(chunk[which]);
          append(twins[which], real, chunk);
        }
      }
      const plain = (value: Value): Value => session.asWritten(value);
      return {
        twins,
        plain,
        spelled: spelledIn(file?.source ?? ''),
        reader: new ContentsReader(context, chunks ?? []),
      };
    }),
  );
}
