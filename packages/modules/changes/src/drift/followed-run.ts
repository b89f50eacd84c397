import type { Chunk, Planned, RunOptions, StateGraph } from '@saltern/engine';
import { repr, UserError } from '@saltern/values';
import { isClaiming, type renderedOf, type SeenClaim } from './claims.ts';

export type Mode = 'report' | 'repair' | 'off';

/** What a state's plan has told of it. */
export interface Sighting {
  readonly claims?: readonly SeenClaim[];
  readonly rendered?: ReturnType<typeof renderedOf>;
  readonly state: Planned['state'];
  readonly secrets: readonly string[];
}

export interface FollowedRun {
  readonly graph: StateGraph;
  readonly options: RunOptions & { readonly isHighstate?: boolean };
  /** Only of the states that run whatever the others do. */
  readonly sightings: ReadonlyMap<Chunk, Sighting>;
}

/** YAML reads a bare `off` as False. */
export function modeOf({ args }: Chunk): Mode | undefined {
  const mode = args.get('drift') ?? undefined;
  if (mode === undefined || mode === 'report' || mode === 'repair' || mode === 'off') return mode;
  if (mode === false) return 'off';
  throw new UserError(`"drift" is report, repair or off, not ${repr(mode)}`);
}

/** Whether it has a source that is kept with it. */
export const usesSource = (chunk: Chunk): boolean =>
  chunk.fun.endsWith('script') || (chunk.args.has('source') && !isClaiming(chunk) && chunk.module !== 'archive');
