import { obtain } from '@saltern/values';

interface Group {
  readonly minions: string[];
  taken: number;
  slots: number;
  isInTurn: boolean;
}

/** The minions that wait for a slot. Groups take turns, and one that has all its slots in use is passed over. */
export class WaitingLine {
  length = 0;
  private readonly groups = new Map<string, Group>();
  private readonly turns: Group[] = [];
  private turn = 0;

  constructor(private readonly slotsPerGroup: number) {}

  join(name: string, minion: string): void {
    const group = this.groupOf(name);
    group.minions.push(minion);
    this.length++;
    this.giveTurn(group);
  }

  /** For one that was given its turn and has not used it: it is first in its group again. */
  putBack(name: string, minion: string): void {
    const group = this.groupOf(name);
    if (group.taken > 0) group.minions[--group.taken] = minion;
    else group.minions.unshift(minion);
    this.length++;
    this.giveTurn(group);
  }

  occupy(name: string, slots: 1 | -1): void {
    const group = this.groupOf(name);
    group.slots += slots;
    this.giveTurn(group);
  }

  /** The caller then occupies a slot for it, which gives its group another turn. */
  next(): string | undefined {
    while (this.turn < this.turns.length) {
      const group = this.turns[this.turn++] as Group;
      group.isInTurn = false;
      if (group.slots >= this.slotsPerGroup) continue;
      this.length--;
      return group.minions[group.taken++];
    }
    return undefined;
  }

  private giveTurn(group: Group): void {
    if (group.isInTurn || group.taken === group.minions.length || group.slots >= this.slotsPerGroup) return;
    group.isInTurn = true;
    this.turns.push(group);
  }

  private groupOf(name: string): Group {
    return obtain(this.groups, name, () => ({ minions: [], taken: 0, slots: 0, isInTurn: false }));
  }
}
