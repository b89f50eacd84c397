import { append, oncePer } from '@saltern/values';
import type { Chunk } from '../chunks/chunk.ts';
import { compileChunks, exclusionTest } from '../chunks/compile.ts';
import { orderChunks } from '../chunks/order.ts';
import { applyExtensions, cannotExtend } from '../high/extend.ts';
import { located, refuseIfAny } from '../high/faults.ts';
import type { HighData } from '../high/high-data.ts';
import { ORDERING_KINDS, REQUISITES, REVERSIBLE_KINDS, type RequisiteKind } from '../high/keywords.ts';
import { verifyHighData } from '../high/verify.ts';
import { Batches } from './batches.ts';
import { ChunkIndex } from './chunk-index.ts';
import type { Listening, MissingRequisite, Requisite, StateGraph } from './graph.ts';
import { type Reference, referencesOf, referenceText, warnOf } from './references.ts';
import { applyUses } from './use.ts';

const SEQUENCE: readonly RequisiteKind[] = [...ORDERING_KINDS, 'prerequired'];
const REVERSED_ARGUMENTS = REVERSIBLE_KINDS.map((kind) => ({ kind, argument: `${kind}_in` }));

class Linker {
  readonly requisites = new Map<Chunk, Requisite[]>();
  readonly missing = new Map<Chunk, MissingRequisite[]>();
  readonly listenings: Listening[] = [];
  readonly faults = new Set<string>();
  /** The states that wrote one `_in` requisite alike. All that it names share the list, so it costs a sum, not a product. */
  readonly #growing = new Map<string, { sources: Chunk[]; others: readonly Chunk[] }>();
  readonly #latestKeys = new Map<Chunk, Map<RequisiteKind, string>>();
  /** By the state that has the `prereq` or `prereq_in` among its arguments. */
  readonly #preparations = new Map<Chunk, { preparers: readonly Chunk[]; targets: readonly Chunk[] }[]>();
  readonly #dangling: { chunk: Chunk; argument: string; reference: Reference }[] = [];

  constructor(
    /** The states that run. */
    private readonly kept: ChunkIndex,
    /** With the excluded ones, at which an `_in` requisite may point without fault. */
    private readonly declared: ChunkIndex,
  ) {}

  linkOwn(chunk: Chunk): void {
    for (const kind of ORDERING_KINDS.filter((written) => chunk.args.has(written))) {
      for (const reference of referencesOf(chunk, kind)) {
        const targets = this.kept.find(reference);
        if (targets) this.#add([chunk], { kind, targets }, chunk);
        else append(this.missing, chunk, { kind, reference });
      }
    }
  }

  linkReversed(chunk: Chunk, isExcluded: boolean): void {
    for (const { kind, argument } of REVERSED_ARGUMENTS.filter(({ argument }) => chunk.args.has(argument))) {
      for (const reference of referencesOf(chunk, argument)) {
        const key = `${kind}\0${reference.type}\0${reference.target}`;
        const growing = isExcluded ? undefined : this.#growing.get(key);
        if (growing) {
          growing.sources.push(chunk);
          if (kind === 'prereq') append(this.#preparations, chunk, { preparers: growing.others, targets: [chunk] });
        } else if (!isExcluded) this.#addReversed(key, kind, chunk, this.#reversedTargets(chunk, argument, reference));
        else {
          const gone = { kind, reference: { type: chunk.module, target: chunk.id, isBare: false } };
          for (const other of this.#reversedTargets(chunk, argument, reference)) append(this.missing, other, gone);
        }
        if (!isExcluded) this.#addNamesakes(key, kind, chunk, reference);
      }
    }
  }

  linkListeners(chunk: Chunk): void {
    for (const argument of ['listen', 'listen_in']) {
      for (const reference of referencesOf(chunk, argument)) {
        const others = this.kept.find(reference) ?? reference;
        if (others === reference && reference.isBare) this.#ignore(chunk, argument, reference);
        else if (argument === 'listen') this.listenings.push({ listeners: [chunk], sources: others });
        else this.listenings.push({ listeners: others, sources: [chunk, ...this.kept.namesakesOf(chunk)] });
      }
    }
  }

  /** Salt lets an `_in` requisite with the wrong module pass when another one names that ID rightly, so trees have them. */
  judgeDangling(): void {
    if (this.#dangling.length === 0) return;
    const reached = new Set(Array.from(this.#latestKeys.keys(), ({ id }) => id));
    for (const { chunk, argument, reference } of this.#dangling) {
      if (reached.has(reference.target)) this.#ignore(chunk, argument, reference);
      else {
        const place = chunk.locate(chunk.module, argument);
        this.faults.add(cannotExtend(reference.target, chunk, place, this.declared.suggest(reference)));
      }
    }
  }

  /** `writer` is the state that has the requisite among its arguments. */
  #add(chunks: readonly Chunk[], requisite: Requisite, writer: Chunk): void {
    for (const chunk of chunks) append(this.requisites, chunk, requisite);
    if (requisite.kind !== 'prereq') return;
    append(this.#preparations, writer, {
      preparers: chunks,
      targets: requisite.isReversed ? [writer] : requisite.targets,
    });
  }

  /** As in Salt, the states that prepare for one run in the order in which their requisites were declared. */
  linkPreparations(writers: readonly Chunk[], isExcluded: (chunk: Chunk) => boolean): void {
    const batches = new Batches<Chunk, readonly Chunk[]>();
    for (const writer of writers)
      for (const { preparers, targets } of this.#preparations.get(writer) ?? []) batches.give(targets, preparers);
    // An excluded state may have been given a `prereq`, which must not hold up its target.
    const kept = oncePer((preparers: readonly Chunk[]) => preparers.filter((chunk) => !isExcluded(chunk)));
    const joined = oncePer((batch: (readonly Chunk[])[]) => kept(batch.length > 1 ? batch.flat() : (batch[0] ?? [])));
    for (const [target, all] of batches.byReceiver) {
      for (const targets of all.map(joined))
        if (targets.length > 0) append(this.requisites, target, { kind: 'prerequired', targets });
    }
  }

  /** Later states that write the same may join this list, until another of its kind comes between them. */
  #addReversed(key: string, kind: RequisiteKind, source: Chunk, others: readonly Chunk[]): void {
    const requisite = { kind, targets: [source], isReversed: true };
    for (const other of others) {
      const latest = this.#latestKeys.get(other) ?? new Map<RequisiteKind, string>();
      this.#growing.delete(latest.get(kind) ?? key);
      this.#latestKeys.set(other, latest.set(kind, key));
    }
    this.#add(others, requisite, source);
    if (others.length > 0) this.#growing.set(key, { sources: requisite.targets, others });
  }

  /** Salt turns `_in` into `module: ID` on the other state, and that also matches states with the ID as their name. */
  #addNamesakes(key: string, kind: RequisiteKind, source: Chunk, reference: Reference): void {
    const namesakes = this.kept.namesakesOf(source);
    if (namesakes.length === 0) return;
    // The sources that follow must run after these, so they start a list of their own.
    this.#growing.delete(key);
    const others = (this.#existingTargets(reference) ?? []).filter((other) => !namesakes.includes(other));
    this.#add(others, { kind, targets: namesakes }, source);
  }

  #ignore(chunk: Chunk, argument: string, reference: Reference): void {
    const words = `"${referenceText(reference)}" in ${argument} matches no state and was ignored.`;
    warnOf(chunk, argument, words, this.declared.suggest(reference));
  }

  #existingTargets(reference: Reference): readonly Chunk[] | undefined {
    const isEmpty = reference.type === 'sls' && this.declared.standsForIncludes(reference.target);
    return isEmpty ? [] : this.declared.findByIdFirst(reference);
  }

  /** Salt reads `_in` as an `extend`: an ID wins over a name, and only an unknown `module: ID` stops the run. */
  #reversedTargets(chunk: Chunk, argument: string, reference: Reference): readonly Chunk[] {
    const { type, target } = reference;
    const found = this.#existingTargets(reference);
    if (found) return found;
    if (type.includes('.')) {
      const words =
        `Invalid requisite in ${argument.replace(/_in$/, '')}: ${type} for ${target}, in SLS '${chunk.sls}'. ` +
        `Requisites must not contain dots, did you mean '${type.slice(0, type.indexOf('.'))}'?`;
      this.faults.add(located(words, chunk.locate(chunk.module, argument)));
    } else if (type === 'sls' || reference.isBare) {
      this.#ignore(chunk, argument, reference);
    } else this.#dangling.push({ chunk, argument, reference });
    return [];
  }
}

/** A requisite that is switched off takes its `_in` form with it. */
function dropRequisites(chunks: readonly Chunk[], disabled: readonly string[]): void {
  for (const name of disabled.flatMap((each) => [each, `${each}_in`])) {
    if (REQUISITES.has(name)) for (const { args } of chunks) args.delete(name);
  }
}

/** Applies `extend`, `exclude` and `use` and resolves every requisite. Throws a `CompileError`. */
export function buildGraph(high: HighData, disabledRequisites: readonly string[] = []): StateGraph {
  applyExtensions(high);
  verifyHighData(high);
  const chunks = compileChunks(high);
  dropRequisites(chunks, disabledRequisites);
  const isExcluded = exclusionTest(high.exclusions, chunks);
  const ordered = orderChunks(chunks);
  const states = ordered.filter(({ chunk }) => !isExcluded(chunk));
  const indexOf = (list: typeof ordered): ChunkIndex =>
    new ChunkIndex(
      list.map(({ chunk }) => chunk),
      high.includes,
    );
  const declared = indexOf(ordered);
  const kept = states.length === ordered.length ? declared : indexOf(states);

  applyUses(chunks, declared);
  const linker = new Linker(kept, declared);
  for (const { chunk } of states) {
    linker.linkOwn(chunk);
    if (chunk.args.has('listen') || chunk.args.has('listen_in')) linker.linkListeners(chunk);
  }
  for (const chunk of chunks) linker.linkReversed(chunk, isExcluded(chunk));
  linker.linkPreparations(chunks, isExcluded);
  linker.judgeDangling();
  refuseIfAny([...linker.faults]);

  const { requisites, missing, listenings } = linker;
  for (const list of requisites.values())
    if (list.length > 1) list.sort((a, b) => SEQUENCE.indexOf(a.kind) - SEQUENCE.indexOf(b.kind));
  return {
    states,
    listenings,
    requisitesOf: (chunk) => requisites.get(chunk) ?? [],
    missingOf: (chunk) => missing.get(chunk) ?? [],
    suggest: (reference) => kept.suggest(reference),
  };
}
