import type { ArgumentsSchema } from '@saltern/arguments';
import type { FunctionDefinition } from '@saltern/engine';
import type { Loose } from '@saltern/values';
import type * as z from 'zod';
import type { Asker } from '../access/asker.ts';
import type { MasterParts } from '../parts.ts';

export interface RunnerContext extends MasterParts {
  readonly asker: Asker;
  readonly user: string;
  readonly timeoutSeconds: number;
  /** The id of this run. */
  readonly jid: string;
  /** The id of the orchestration whose step this is. */
  readonly orchestrationJid?: string;
}

/** A value with more to say than itself. */
export class RunnerResult {
  constructor(
    readonly value: Loose,
    readonly more: { readonly outputter?: string; readonly retcode?: number },
  ) {}
}

/** A function that `salt-run` calls on the master. It declares its arguments as an execution function does. */
export interface RunnerDefinition<Schema extends ArgumentsSchema = ArgumentsSchema>
  extends Omit<FunctionDefinition<Schema>, 'run'> {
  /** It reads or changes only what is on disk, and so works while the daemon is down. */
  readonly worksIdle?: boolean;
  /** It is neither announced nor stored: pages poll it, or its arguments or its return are secret. */
  readonly isQuiet?: boolean;
  /** It is stored even when its caller waits for it. */
  readonly isRecorded?: boolean;
  run(args: z.output<Schema>, context: RunnerContext): Loose | RunnerResult | Promise<Loose | RunnerResult>;
}

export type Runners = Readonly<Record<string, RunnerDefinition>>;

export const defineRunner = <Schema extends ArgumentsSchema>(
  definition: RunnerDefinition<Schema>,
): RunnerDefinition<Schema> => definition;
