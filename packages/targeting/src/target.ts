import type { Mapping } from '@saltern/data';

/** What is known of a minion when it is matched. */
export interface Subject {
  readonly id: string;
  readonly grains: Mapping;
  readonly pillar: Mapping;
}

/** A parsed target expression. */
export interface Target {
  matches(subject: Subject): boolean;
  /** The minions that a plain list names, known or not. */
  readonly ids?: readonly string[];
}

export interface TargetOptions {
  readonly nodegroups?: Mapping;
  /** What separates the keys of a grain or pillar path. */
  readonly delimiter?: string;
  /** Pillar is compared whole, never by pattern: for a minion, which could otherwise spell out another's pillar. */
  readonly exactPillar?: boolean;
  /** Told of each pattern for pillar values in the expression itself, not of those in its nodegroups. */
  onPillarPattern?(pattern: string): void;
}
