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
  /** The one minion that a glob without wildcards fits. */
  readonly only?: string;
}

/** A part of a target that looks at grains or pillar. */
export interface DataTerm {
  readonly source: 'grains' | 'pillar';
  /** Terms with the same key give the same answers. */
  readonly key: string;
  /**
   * Of each mapping on the way, it looks only at the next of these keys, at keys that are not text, and at whether there
   * are keys that begin with the next one and the delimiter. It may look at all of a list, and of what is at the end.
   */
  readonly path: readonly string[];
  readonly delimiter: string;
  readonly fits: (data: Mapping) => boolean;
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
  /** May give a quicker way to match a term than by each subject's whole data. */
  index?(term: DataTerm): Target | undefined;
}
