import type { ArgumentsSchema } from '@saltern/arguments';
import type { Call } from '@saltern/client';
import type { FunctionDefinition } from '@saltern/engine';
import type { Loose, Value } from '@saltern/values';
import type * as z from 'zod';
import type { Requester } from '../access/requester.ts';
import type { MasterParts, Parts } from '../parts.ts';
import type { Entries } from '../runs/gathering.ts';

interface RunFacts {
  readonly requester: Requester;
  readonly user: string;
  /** As it was written. */
  readonly call: Call;
  /** The minion that calls it through `peer_run`. */
  readonly peer?: string;
  readonly timeoutSeconds: number;
  /** The id of this run. */
  readonly jid: string;
  /** The id of the orchestration whose step this is. */
  readonly orchestrationJid?: string;
  /** For a mapping in the result that grows with the fleet. What it gives is only to be put there, at most three deep. */
  gather(entries: Entries): Promise<Value>;
}

/** A run, and those parts of the master that its runner has named. */
export type RunnerContext<Need extends keyof MasterParts = never> = RunFacts & Parts<Need>;

/** A value with more to say than itself. */
export class RunnerResult {
  constructor(
    readonly value: Loose,
    readonly more: { readonly outputter?: string; readonly retcode?: number },
  ) {}
}

/** A function that `salt-run` calls on the master. It declares its arguments as an execution function does. */
export interface RunnerDefinition<
  Schema extends ArgumentsSchema = ArgumentsSchema,
  Need extends keyof MasterParts = keyof MasterParts,
> extends Omit<FunctionDefinition<Schema>, 'run'> {
  /** The parts of the master that it is handed. */
  readonly needs: readonly Need[];
  /** It reads or changes only what is on disk, and so works while the daemon is down. */
  readonly worksIdle?: boolean;
  /** It is neither announced nor stored: pages poll it, or its arguments or its return are secret. */
  readonly isQuiet?: boolean;
  /** It asks about a user's rights itself, so they need no rule for it. A minion still needs `peer_run`. */
  readonly checksRights?: boolean;
  /** It is stored even when its caller waits for it. */
  readonly isRecorded?: boolean;
  run(args: z.output<Schema>, context: RunnerContext<Need>): Loose | RunnerResult | Promise<Loose | RunnerResult>;
}

export type Runners = Readonly<Record<string, RunnerDefinition>>;

/** How a subject defines its runners, which are handed these parts of the master and no others. */
export const runnersNeeding =
  <Need extends keyof MasterParts>(...needs: Need[]) =>
  <Schema extends ArgumentsSchema>(
    definition: Omit<RunnerDefinition<Schema, Need>, 'needs'>,
  ): RunnerDefinition<Schema, Need> => ({
    ...definition,
    needs,
  });
