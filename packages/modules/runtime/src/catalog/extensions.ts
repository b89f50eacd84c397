// The definitions of the further kinds of extension. Each `define` only gives an editor the types.
// The reference prints their comments, and a test runs the examples.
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

/**
 * A function for `salt-run`, reactors and the API. It runs on the master, in a process of its own, and `context.runner`
 * calls other runners. Whoever may call it can do all that it does, whatever their other rights.
 *
 * It works while the master is down if it calls no runner but `salt.cmd`. `salt-run -d` does not list it. A pillar file
 * calls it with `salt['saltutil.runner']('stock.count')`, and without a master needs `salt-run saltutil.sync_runners`
 * first.
 *
 * In Python, `__salt__` holds the runners, there are `__jid__` and `__jid_event__`, and `print` goes to the master's
 * log.
 *
 * ```ts
 * // _runners/stock.ts
 * import { arg, defineRunner, z } from 'saltern';
 *
 * export const count = defineRunner({
 *   doc: 'How many minions answer.',
 *   args: z.object({ target: arg.text.default('*') }),
 *   async run({ target }, context) {
 *     const answers = await context.runner('salt.execute', [target, 'test.ping'], new Map());
 *     return [...(answers as Map<string, boolean>).values()].filter(Boolean).length;
 *   },
 * });
 * ```
 */
export const defineRunner = defineFunction as <Schema extends ArgumentsSchema>(
  definition: RunnerDeclaration<Schema>,
) => FunctionDefinition<Schema>;
/**
 * A source for `ext_pillar`, such as `- racks: north`. `compile` gets `id`, `options`, `grains`, `pillar` (what there
 * is so far), `opts`, `saltenv`, `pillarenv`, `functions`, `log` and `seal`. An error stops the minion's state runs.
 * `await seal(text)` gives a sealed value, but slots and tokens that the code spells itself stay plain text.
 *
 * In Python, define `ext_pillar(minion_id, pillar, ...)`. A mapping of options comes as keywords, and a list by
 * position. What it deletes from `pillar` stays there. `__opts__['id']` is the master's.
 *
 * ```ts
 * // _pillar/racks.ts
 * import { defineExternalPillar } from 'saltern';
 *
 * export default defineExternalPillar({ compile: ({ id, options }) => ({ rack: `${options}-${id}` }) });
 * ```
 */
export const defineExternalPillar = (definition: ExternalPillarDefinition): ExternalPillarDefinition => definition;
/**
 * A source for `master_tops`, such as `racks: {}`. `match` gets what an external pillar gets, with the whole pillar. In
 * Python, define `top(opts, grains)`.
 *
 * ```ts
 * // _tops/racks.ts
 * import { defineTops } from 'saltern';
 *
 * export default defineTops({ match: ({ pillar }) => ({ base: pillar.has('rack') ? ['racked'] : [] }) });
 * ```
 */
export const defineTops = (definition: TopsDefinition): TopsDefinition => definition;
/**
 * A renderer for a `#!` line or the setting `renderer`, but not for `template:`. It gets the file's text without that
 * line, or what the renderer before it made. Its second argument has `path`, `saltenv`, `sls`, `variables`, `options`,
 * `grains`, `pillar`, `opts`, `functions`, `seal` and `log`. Return data where a minion's words go in, since text that
 * it hands on is not checked.
 *
 * In Python, define `render(data, saltenv, sls, **kwargs)`. Text comes as a stream.
 *
 * ```ts
 * // _renderers/lines.ts
 * import { defineRenderer } from 'saltern';
 *
 * export default defineRenderer({
 *   render(text) {
 *     const names = String(text).split(/\r?\n/).filter(Boolean);
 *     return new Map(names.map((name) => [name, 'test.nop']));
 *   },
 * });
 * ```
 */
export const defineRenderer = (definition: RendererDefinition): RendererDefinition => definition;
/**
 * Gets the record of a job, on the minion, as after `salt '*' test.ping --return logbook`. The master's `event_return`
 * needs `sendEvents(events, context)`. In Python, define `returner(ret)` and `event_return(events)`.
 *
 * ```ts
 * // _returners/logbook.ts
 * import { appendFileSync } from 'node:fs';
 * import { defineReturner } from 'saltern';
 *
 * export default defineReturner({
 *   async send(result, context) {
 *     const file = await context.functions.call('config.get', ['logbook_file'], new Map());
 *     appendFileSync(String(file), `${JSON.stringify(result)}\n`);
 *   },
 * });
 * ```
 */
export const defineReturner = (definition: ReturnerDefinition): ReturnerDefinition => definition;
/**
 * `look` is called at each interval, in a process of the beacon's own, and has 60 seconds. The file's variables last
 * until the beacon's declaration or `_beacons/` changes. A process that dies is started again, at most every ten
 * seconds. An optional `validate(options, context)` returns what is wrong with the options.
 *
 * In Python, define `beacon(config)` and `validate(config)`. `__context__` lasts from one call to the next.
 *
 * ```ts
 * // _beacons/spool.ts
 * import { readdirSync } from 'node:fs';
 * import { defineBeacon } from 'saltern';
 *
 * let before = 0;
 *
 * export default defineBeacon({
 *   look(options) {
 *     const count = readdirSync(String(options.get('folder'))).length;
 *     const events = count > before ? [{ tag: 'grown', data: { count } }] : [];
 *     before = count;
 *     return events;
 *   },
 * });
 * ```
 */
export const defineBeacon = (definition: BeaconDefinition): BeaconDefinition => definition;
/**
 * Only `--out` or the setting `output` chooses it, never a minion. It runs only if its synced copy belongs to root or
 * to whoever runs the command. If it fails, `nested` prints the result. In Python, define `output(data)`, which has
 * only the plain settings in `__opts__`.
 *
 * ```ts
 * // _output/ids.ts
 * import { defineOutputter } from 'saltern';
 *
 * export default defineOutputter({ print: (returns) => [...(returns as Map<string, unknown>).keys()].join('\n') });
 * ```
 */
export const defineOutputter = (definition: OutputterDefinition): OutputterDefinition => definition;
/**
 * `start(options, context)` runs in a process of its own for each entry of `engines`. In Python, define
 * `start(**options)`, which has `__runners__` and no time limit.
 */
export const defineEngine = (definition: EngineDefinition): EngineDefinition => definition;
/**
 * A profile's `driver`. It has `get(key, profile, context)`, and may have `set(key, value, profile, context)` and
 * `delete(key, profile, context)`. In Python, these take `profile` and no context.
 */
export const defineSdbDriver = (definition: SdbDriverDefinition<Context>): SdbDriverDefinition<Context> => definition;
/**
 * A format for `file.serialize` and `slsutil.serialize`. It has `serialize(data, options, context)`, and may have
 * `deserialize(text, options, context)`. In Python, these take `**options` and no context.
 */
export const defineSerializer = (definition: SerializerDefinition<Context>): SerializerDefinition<Context> =>
  definition;
