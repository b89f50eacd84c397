// The definitions of the further kinds of extension. Each `define` only gives an editor the types.
import type { ArgumentsSchema } from '@saltern/arguments';
import { type Context, defineFunction, type FunctionDefinition } from '@saltern/engine';
import type { ExternalPillarDefinition, TopsDefinition } from '@saltern/pillar';
import type { SdbDriverDefinition, SerializerDefinition } from '@saltern/registry';
import type { RendererDefinition } from '@saltern/template';
import type { Loose, LooseRecord, Mapping, Plain, Value } from '@saltern/values';
import type * as z from 'zod';

/** That of the master as a minion of its own trees. */
export type RunnerContext = Context & Required<Pick<Context, 'runner'>>;

/** A job's result, under Salt's names. */
export interface JobResult {
  readonly id: string;
  readonly jid: string;
  /** For a job of several functions, a list; and `fun_args` then has a list for each. */
  readonly fun: string | string[];
  readonly fun_args: Plain[];
  readonly return: Plain;
  readonly retcode: number;
  readonly success: boolean;
  /** The name of another set of the returner's settings. */
  readonly ret_config?: string;
  /** Settings for this job alone. */
  readonly ret_kwargs?: Readonly<Record<string, Plain>>;
}

export interface ReturnerDefinition {
  send(result: JobResult, context: Context): unknown;
  /** For the master's `event_return`. */
  sendEvents?(events: readonly { readonly tag: string; readonly data: Plain }[], context: Context): unknown;
}

export interface BeaconEvent {
  /** What follows the beacon's name in the event's tag. */
  readonly tag?: string;
  readonly data: LooseRecord;
}

export interface BeaconDefinition {
  /** What is wrong with the options, if anything. */
  validate?(options: Mapping, context: Context): string | undefined | Promise<string | undefined>;
  look(
    options: Mapping,
    context: Context,
  ): readonly BeaconEvent[] | undefined | Promise<readonly BeaconEvent[] | undefined>;
}

export interface EngineDefinition {
  /** Runs until its process is stopped. Once it returns or fails, it is started again in a new one. */
  start(options: Mapping, context: Context): unknown;
}

export interface OutputterDefinition {
  print(value: Value, command: Pick<Context, 'opts' | 'log'>): string | undefined | Promise<string | undefined>;
}

type RunnerDeclaration<Schema extends ArgumentsSchema> = Partial<Omit<FunctionDefinition<Schema>, 'run'>> & {
  readonly doc: string;
  run(args: z.output<Schema>, context: RunnerContext): Loose | undefined | Promise<Loose | undefined>;
};

export const defineRunner = defineFunction as <Schema extends ArgumentsSchema>(
  definition: RunnerDeclaration<Schema>,
) => FunctionDefinition<Schema>;
export const defineExternalPillar = (definition: ExternalPillarDefinition): ExternalPillarDefinition => definition;
export const defineTops = (definition: TopsDefinition): TopsDefinition => definition;
export const defineRenderer = (definition: RendererDefinition): RendererDefinition => definition;
export const defineReturner = (definition: ReturnerDefinition): ReturnerDefinition => definition;
export const defineBeacon = (definition: BeaconDefinition): BeaconDefinition => definition;
export const defineOutputter = (definition: OutputterDefinition): OutputterDefinition => definition;
export const defineEngine = (definition: EngineDefinition): EngineDefinition => definition;
export const defineSdbDriver = (definition: SdbDriverDefinition<Context>): SdbDriverDefinition<Context> => definition;
export const defineSerializer = (definition: SerializerDefinition<Context>): SerializerDefinition<Context> =>
  definition;
