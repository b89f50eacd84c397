import type { Node, Pattern, Repeat } from './parse.ts';

/** A node to match, or what is left to do once the body of a group or a repeat has matched. */
type Task =
  | Node
  | { readonly kind: 'close'; readonly number: number; readonly start: number }
  | { readonly kind: 'round'; readonly repeat: Repeat; readonly done: number; readonly lastStart?: number };

type Todo = { readonly task: Task; readonly next: Todo } | undefined;

type Groups = readonly (string | null)[];

export interface Progress {
  readonly at: number;
  readonly groups: Groups;
}

interface Thread {
  todo: Todo;
  at: number;
  groups: Groups;
}

/** About 300 MB. */
const MOST_CHOICES = 2_000_000;

/** How many UTF-16 units a node can match, which is how far a lookbehind has to go back. */
function longest(node: Node): number {
  if ('source' in node || node.kind === 'look') return node.kind === 'character' ? 2 : 0;
  if ('parts' in node) return node.parts.reduce((sum, part) => sum + longest(part), 0);
  if (node.kind === 'reference') return Infinity;
  return longest(node.body) * (node.kind === 'repeat' ? node.most : 1) || 0;
}

export const splitsCharacter = (text: string, at: number): boolean => (text.codePointAt(at - 1) ?? 0) > 0xffff;

/** Matches the patterns that cannot be translated. It is far slower than a `RegExp`. */
export class Backtracker {
  private readonly leaves = new Map<string, RegExp>();
  private readonly noGroups: Groups;

  constructor(private readonly pattern: Pattern) {
    this.noGroups = Array(pattern.groupCount).fill(null);
  }

  /** The first match from exactly this offset whose end is accepted. */
  matchAt(text: string, at: number, accepts?: (end: number) => boolean): Progress | undefined {
    return this.match(this.pattern.root, text, { at, groups: this.noGroups }, accepts);
  }

  private match(
    task: Node,
    text: string,
    { at, groups }: Progress,
    accepts?: (end: number) => boolean,
  ): Progress | undefined {
    const choices: Thread[] = [{ todo: { task, next: undefined }, at, groups }];
    for (let thread = choices.pop(); thread; thread = choices.pop()) {
      let isAlive = true;
      while (isAlive && thread.todo) {
        const { task, next } = thread.todo;
        thread.todo = next;
        isAlive = this.step(task, thread, text, choices);
        if (choices.length > MOST_CHOICES) throw new RangeError('Too many places to come back to');
      }
      if (isAlive && (accepts?.(thread.at) ?? true)) return thread;
    }
    return undefined;
  }

  /** Moves the thread on, or gives false. Other ways to go on are pushed to `choices`, the best last. */
  private step(task: Task, thread: Thread, text: string, choices: Thread[]): boolean {
    const { todo, at, groups } = thread;
    switch (task.kind) {
      case 'character':
      case 'anchor': {
        const leaf = this.leaf(task.source);
        leaf.lastIndex = at;
        if (!leaf.test(text)) return false;
        thread.at = leaf.lastIndex;
        return true;
      }
      case 'sequence':
        thread.todo = task.parts.reduceRight<Todo>((next, part) => ({ task: part, next }), todo);
        return true;
      case 'choice':
        for (const part of task.parts.toReversed()) choices.push({ todo: { task: part, next: todo }, at, groups });
        return false;
      case 'group':
        thread.todo = {
          task: task.body,
          next: { task: { kind: 'close', number: task.number, start: at }, next: todo },
        };
        return true;
      case 'close':
        thread.groups = groups.with(task.number - 1, text.slice(task.start, at));
        return true;
      case 'reference': {
        const wanted = groups[task.number - 1] ?? null;
        if (wanted === null) return false;
        thread.at += wanted.length;
        const found = text.slice(at, thread.at);
        return task.ignoreCase ? found.toLowerCase() === wanted.toLowerCase() : found === wanted;
      }
      case 'atomic': {
        const found = this.match(task.body, text, thread);
        if (found) [thread.at, thread.groups] = [found.at, found.groups];
        return found !== undefined;
      }
      case 'look': {
        const found = task.isBehind ? this.matchBehind(task.body, text, thread) : this.match(task.body, text, thread);
        if (found) thread.groups = found.groups;
        return (found === undefined) === task.isNegated;
      }
      case 'repeat':
        return this.step({ kind: 'round', repeat: task, done: 0 }, thread, text, choices);
      case 'round': {
        const { repeat, done } = task;
        const isOptional = done >= repeat.least;
        // An optional round that matched nothing counts, and is the last.
        if (done >= repeat.most || at === task.lastStart) return true;
        const round: Task = { kind: 'round', repeat, done: done + 1, lastStart: isOptional ? at : undefined };
        const again = { task: repeat.body, next: { task: round, next: todo } };
        if (isOptional) choices.push({ todo: repeat.isLazy ? again : todo, at, groups });
        if (!isOptional || !repeat.isLazy) thread.todo = again;
        return true;
      }
    }
  }

  private matchBehind(body: Node, text: string, { at, groups }: Progress): Progress | undefined {
    const earliest = Math.max(0, at - longest(body));
    for (let start = at; start >= earliest; start--) {
      const found = !splitsCharacter(text, start) && this.match(body, text, { at: start, groups }, (end) => end === at);
      if (found) return found;
    }
    return undefined;
  }

  private leaf(source: string): RegExp {
    const leaf = this.leaves.get(source) ?? new RegExp(source, this.pattern.ignoreCase ? 'uyi' : 'uy');
    this.leaves.set(source, leaf);
    return leaf;
  }
}
