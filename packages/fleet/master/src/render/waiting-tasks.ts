/**
 * `bulk` is for what a whole fleet may ask at once, such as the pillar at a first sign-in. `slow` is for the minions
 * whose last render had to be set aside.
 */
export type Lane = 'usual' | 'bulk' | 'slow';

/** The lanes take turns, so that a long one holds up no other. */
export class WaitingTasks<Task extends { readonly since: number }> {
  /** The lane whose turn it is comes first. */
  private readonly lanes = new Map<Lane, Task[]>([
    ['usual', []],
    ['bulk', []],
    ['slow', []],
  ]);

  get size(): number {
    return [...this.lanes.values()].reduce((sum, { length }) => sum + length, 0);
  }

  add(lane: Lane, task: Task): void {
    this.lanes.get(lane)?.push(task);
  }

  /** `Infinity` when none waits. */
  oldestSince(withSlow: boolean): number {
    return Math.min(...this.open(withSlow).map(([, [first]]) => (first as Task).since));
  }

  take(withSlow: boolean): Task | undefined {
    const [next] = this.open(withSlow);
    if (!next) return undefined;
    this.lanes.delete(next[0]);
    this.lanes.set(...next);
    return next[1].shift();
  }

  private open(withSlow: boolean): [Lane, Task[]][] {
    return [...this.lanes].filter(([lane, tasks]) => tasks.length > 0 && (withSlow || lane !== 'slow'));
  }
}
