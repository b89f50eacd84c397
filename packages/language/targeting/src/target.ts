import type { Mapping, UserError } from '@saltern/values';
import type { TimeLimit } from './time-limit.ts';

/** A minion as it is matched. Grains and pillar are `undefined` when they are not known, which is not the same as empty. */
export interface Subject {
  readonly id: string;
  readonly grains: Mapping | undefined;
  readonly pillar: Mapping | undefined;
}

/** A parsed target expression. */
export interface Target {
  /** `undefined` when the answer depends on something unknown. `not` never turns that into a match. */
  matches(subject: Subject): boolean | undefined;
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
  /** With this, a node group that is not defined is no error, and its members are unknown. */
  onUnknownGroup?(fault: UserError): void;
  /** For a target that comes from a minion or a user. */
  readonly timeLimit?: TimeLimit;
}
