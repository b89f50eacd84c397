import { append, oncePer } from '@saltern/values';
import type { Chunk } from '../chunks/chunk.ts';
import type { Requisite, StateGraph } from '../graph/graph.ts';
import { located } from '../high/faults.ts';
import type { RequisiteKind } from '../high/keywords.ts';
import { failed, type StateResult } from './result.ts';
import { judge, Tally, type Verdict } from './verdict.ts';

/** A state that has been given its place in the run. A `parallel` one may still be at work. */
export interface Started {
  readonly result: StateResult | Promise<StateResult>;
}

/** What the scheduler has done for it, once it has decided whose turn it is. */
export interface Performer {
  /** Whether `failhard` or an operator has ended the run. */
  readonly halted: boolean;
  /** Resolves when the next state may start. */
  start(chunk: Chunk, verdict: Verdict): Promise<Started>;
  /** A preview that leaves no trace in the run, for `prereq`. */
  preview(chunk: Chunk, triggers: readonly Chunk[]): Promise<StateResult>;
}

const UNCONDITIONAL: Verdict = { triggers: [] };
const CYCLE_SHOWN = 12;

/** Runs each state once, in the graph's order, after the states that its requisites name. */
export class Scheduler {
  readonly #started = new Map<Chunk, Started>();
  /** The states that are waiting for their requisites, each for the sake of the one before it. */
  readonly #waiting = new Set<Chunk>();
  /** For each list, how many at its start are known to have started. */
  readonly #broughtOf = new Map<readonly Chunk[], number>();
  /** It goes on from where it stopped, so a list is gone through once however many states name it. */
  readonly #tallyOf = oncePer((_targets: readonly Chunk[]) => new Tally());
  /** `undefined` while the trial is under way. */
  readonly #trials = new Map<Chunk, StateResult | undefined>();
  /** Good until a state that was tried has a real result. */
  #trialTallies = new Map<readonly Chunk[], Tally>();

  constructor(
    private readonly graph: StateGraph,
    private readonly performer: Performer,
  ) {}

  async run(chunks: readonly Chunk[]): Promise<void> {
    for (const chunk of chunks) await this.#bring(chunk);
  }

  async #bring(chunk: Chunk): Promise<void> {
    if (this.#started.has(chunk) || this.performer.halted) return;
    const requisites = this.graph.requisitesOf(chunk);
    let verdict = this.#notFound(chunk) ?? this.#verdictAtHand(requisites);
    if (verdict === undefined) {
      this.#waiting.add(chunk);
      // Yielding unwinds the call stack, so a chain of requisites may be of any length.
      await undefined;
      verdict = await this.#consult(chunk, requisites);
      this.#waiting.delete(chunk);
    }
    if (verdict && !this.performer.halted) this.#started.set(chunk, await this.performer.start(chunk, verdict));
    if (this.#trials.has(chunk)) this.#trialTallies = new Map();
  }

  /** Most states come after all that they name. `undefined` where one has yet to be brought, tried or awaited. */
  #verdictAtHand(requisites: readonly Requisite[]): Verdict | undefined {
    if (requisites.length === 0) return UNCONDITIONAL;
    const byKind = new Map<RequisiteKind, Tally[]>();
    const areAtHand = requisites.every(({ kind, targets }) => {
      const counted = kind === 'prereq' || kind === 'prerequired' ? undefined : this.#tallyAtHand(targets);
      if (counted) append(byKind, kind, counted);
      return counted;
    });
    return areAtHand ? judge(byKind) : undefined;
  }

  #tallyAtHand(targets: readonly Chunk[]): Tally | undefined {
    const counted = this.#tallyOf(targets);
    for (let target = targets[counted.size]; target; target = targets[counted.size]) {
      const result = this.#started.get(target)?.result;
      if (result === undefined || result instanceof Promise) return undefined;
      counted.add(target, result);
    }
    return counted;
  }

  /** `undefined` when the run ended meanwhile. */
  async #consult(chunk: Chunk, requisites: readonly Requisite[]): Promise<Verdict | undefined> {
    for (const { kind, targets } of requisites) {
      if (kind === 'prereq') continue;
      for (let at = this.#broughtOf.get(targets) ?? 0; at < targets.length; this.#broughtOf.set(targets, ++at)) {
        const target = targets[at] as Chunk;
        if (this.#waiting.has(target)) return this.#cycle(chunk, target);
        await this.#bring(target);
      }
    }
    const byKind = new Map<RequisiteKind, Tally[]>();
    for (const { kind, targets } of requisites) {
      if (this.performer.halted) return undefined;
      append(byKind, kind, kind === 'prereq' ? await this.#tallyTrials(targets) : await this.#tallyResults(targets));
    }
    // What failed its trial has held back the state that prepares for it, and would otherwise be blamed on that one.
    const trial = byKind.has('prerequired') ? this.#trials.get(chunk) : undefined;
    const verdict = judge(byKind);
    return trial?.result === false && 'instead' in verdict ? { instead: trial } : verdict;
  }

  async #tallyResults(targets: readonly Chunk[]): Promise<Tally> {
    const counted = this.#tallyOf(targets);
    for (const target of targets.slice(counted.size))
      counted.add(target, await (this.#started.get(target) as Started).result);
    return counted;
  }

  async #tallyTrials(targets: readonly Chunk[]): Promise<Tally> {
    const tallies = this.#trialTallies;
    const known = this.#tallyAtHand(targets) ?? tallies.get(targets);
    if (known) return known;
    const counted = new Tally();
    for (const target of targets) {
      const result = await this.#try(target);
      if (result) counted.add(target, result);
    }
    if (counted.size === targets.length) tallies.set(targets, counted);
    return counted;
  }

  /** What a state would do. Its requisites run for real, but for those that must wait for a state that is asking. */
  async #try(chunk: Chunk): Promise<StateResult | undefined> {
    const started = this.#started.get(chunk);
    if (started) return started.result;
    if (this.#trials.has(chunk)) return this.#trials.get(chunk);
    this.#trials.set(chunk, undefined);
    await undefined;
    const byKind = new Map<RequisiteKind, Tally[]>();
    for (const { kind, targets } of this.graph.requisitesOf(chunk)) {
      if (kind === 'prerequired') continue;
      const due = kind === 'prereq' || this.#tallyAtHand(targets) ? [] : targets;
      for (const target of due) if (!this.#isHeldUp(target)) await this.#bring(target);
      if (this.performer.halted) return undefined;
      append(byKind, kind, await this.#tallyTrials(targets));
    }
    const verdict = this.#notFound(chunk) ?? judge(byKind);
    const result = 'instead' in verdict ? verdict.instead : await this.performer.preview(chunk, verdict.triggers);
    this.#trials.set(chunk, result);
    return result;
  }

  /** Whether the state must come after one that is itself still waiting. */
  #isHeldUp(chunk: Chunk): boolean {
    const lists = new Set<readonly Chunk[]>([[chunk]]);
    for (const list of lists) {
      for (let at = this.#broughtOf.get(list) ?? 0; at < list.length; at++) {
        const each = list[at] as Chunk;
        if (this.#waiting.has(each)) return true;
        if (this.#started.has(each)) continue;
        for (const { kind, targets } of this.graph.requisitesOf(each)) if (kind !== 'prereq') lists.add(targets);
      }
    }
    return false;
  }

  #cycle(chunk: Chunk, target: Chunk): Verdict {
    const waiting = [...this.#waiting];
    const ring = waiting.slice(waiting.indexOf(target)).map(({ id }) => id);
    const shown = ring.length > CYCLE_SHOWN ? [...ring.slice(0, CYCLE_SHOWN), '...'] : ring;
    const words = `Each of these states waits for the next: ${[...shown, target.id].join(' -> ')}`;
    const warnings = [located(words, chunk.locate(chunk.module))];
    return { instead: { ...failed('Recursive requisite found'), warnings } };
  }

  #notFound(chunk: Chunk): Verdict | undefined {
    const missing = this.graph.missingOf(chunk);
    const first = missing[0];
    if (first === undefined) return undefined;
    let words = 'The following requisites were not found:\n';
    for (const [index, { kind, reference }] of missing.entries()) {
      if (kind !== missing[index - 1]?.kind) words += `${' '.repeat(19)}${kind}:\n`;
      words += `${' '.repeat(23)}${reference.type}: ${reference.target}\n`;
    }
    // Scripts compare the whole comment, so the place stands beside it.
    const where = located('', chunk.locate(chunk.module, first.kind), this.graph.suggest(first.reference)).trim();
    return { instead: { ...failed(words), ...(where && { warnings: [where] }) } };
  }
}
