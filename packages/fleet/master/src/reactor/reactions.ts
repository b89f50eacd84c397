import { parseArguments } from '@saltern/arguments';
import type { Call } from '@saltern/client';
import { argumentsOf, type FleetJob, jobArguments, jobOf } from '@saltern/orchestration';
import type { RenderedData } from '@saltern/template';
import {
  describeError,
  didYouMean,
  isMapping,
  isNumeric,
  type Mapping,
  type Place,
  str,
  toNumber,
  UserError,
  type Value,
} from '@saltern/values';
import * as z from 'zod';
import { refuseSteering } from './steering.ts';

/** What one declaration of a reactor file asks for. */
type Reaction = {
  readonly id: string;
  /** As it was written, such as `local.cmd.run`. */
  readonly name: string;
} & ({ readonly kind: 'local'; readonly job: FleetJob } | { readonly kind: 'runner' | 'wheel'; readonly call: Call });

export type RenderedReaction = Reaction & { readonly file: string };

export interface Reading {
  readonly reactions: Reaction[];
  /** For the log. A faulty declaration does not keep the others of its file from running. */
  readonly faults: string[];
  readonly warnings: string[];
}

const NAME = /^(local|cmd|runner|wheel|caller)\.(\w+\.\w+)$/;
const REQUISITE = /^(require|watch|prereq|onfail|onchanges|listen|use)(_in|_any|_all)?$/;

/** Removes an argument and gives it. */
function take(given: Mapping, name: string): Value | undefined {
  const value = given.get(name) ?? undefined;
  given.delete(name);
  return value;
}

/** `args` is the new style, whose mappings are keywords. `arg` and `kwarg` are the old one. */
function callOf(fun: string, given: Mapping): Call {
  const [newStyle, oldStyle] = [[take(given, 'args') ?? []].flat(), [take(given, 'arg') ?? []].flat()];
  const kwarg = take(given, 'kwarg') ?? new Map();
  if (!isMapping(kwarg)) throw new UserError("'kwarg' must be a mapping");
  const keywords = new Map([...kwarg, ...newStyle.filter(isMapping).flatMap((each) => [...each])]);
  return { fun, ...argumentsOf(fun, [...oldStyle, ...newStyle.filter((each) => !isMapping(each))], keywords) };
}

function reactionOf(id: string, name: string, given: Mapping, warn: (text: string) => void): Reaction {
  const [, kind, fun] = NAME.exec(name) ?? [];
  if (fun === undefined) {
    const hint = 'Write local, runner, wheel or caller before the function, as in local.state.apply.';
    throw new UserError(`'${name}' is no reaction`, { hint });
  }
  const call = callOf(fun, given);
  for (const key of [...given.keys()].map(str).filter((each) => REQUISITE.test(each))) {
    given.delete(key);
    warn(`Reactions do not wait for each other, so "${key}" was ignored. An orchestration can order them.`);
  }
  if (kind === 'local' || kind === 'cmd') {
    const known = Object.keys(jobArguments);
    const entries = [...given].map(([key, value]) => [str(key), value] as const);
    for (const [key] of entries.filter(([each]) => !known.includes(each)))
      warn(
        `${name} has no argument "${key}", so it was ignored. ${didYouMean(key, known) ?? "The function's own go under args."}`,
      );
    const options = parseArguments(z.object(jobArguments), Object.fromEntries(entries));
    return { id, name, kind: 'local', job: jobOf(options as Parameters<typeof jobOf>[0], call) };
  }
  const kwargs = new Map([...given, ...call.kwargs]);
  if (kind === 'caller')
    return { id, name, kind: 'runner', call: { fun: 'salt.cmd', args: [fun, ...call.args], kwargs } };
  return { id, name, kind: kind === 'wheel' ? 'wheel' : 'runner', call: { ...call, kwargs } };
}

/** A declaration's function and arguments. As in a state, the function may be the last word of the list. */
function splitDeclaration(key: Value, body: Value): { name: string; given: Mapping } {
  const items = [body ?? []].flat();
  const stray = items.find((item) => !isMapping(item) && (typeof item !== 'string' || str(key).includes('.')));
  if (stray !== undefined) throw new UserError(`'${str(stray)}' is no argument: write it as - name: value`);
  const name = [key, ...items.filter((item) => typeof item === 'string')].map(str).join('.');
  return { name, given: new Map(items.filter(isMapping).flatMap((item) => [...item])) };
}

/** An entry of the masked form of a mapping, whose key is masked too if it came from the event. */
const itemAt = (masked: Value | undefined, key: Value, position: number): Value =>
  isMapping(masked) ? (masked.get(key) ?? [...masked.values()][position] ?? null) : null;

/** The reactions of a rendered file, in the order written unless they have an `order`. */
export function readReactions({ value, masked, placeOf }: RenderedData, file: string): Reading {
  const [faults, warnings]: [string[], string[]] = [[], []];
  const located = (message: string, path: Value[]): string => {
    const place: Place = placeOf(path) ?? { file };
    return describeError(new UserError(message, { place }));
  };
  if (value !== null && !isMapping(value))
    faults.push(located('A reactor file must be a mapping of IDs to reactions', []));
  const ordered: { order: number; reaction: Reaction }[] = [];
  for (const [position, [id, written]] of [...(isMapping(value) ? value : [])].entries()) {
    const declarations: Mapping = isMapping(written) ? written : new Map([[written, null]]);
    for (const [index, [key, body]] of [...declarations].entries()) {
      try {
        const { name, given } = splitDeclaration(key, body);
        refuseSteering(name, itemAt(itemAt(masked, id, position), key, index));
        const order = take(given, 'order') ?? 0;
        if (!isNumeric(order)) throw new UserError("'order' must be a number");
        const warn = (text: string): void => void warnings.push(located(text, [id, key]));
        ordered.push({ order: toNumber(order), reaction: reactionOf(str(id), name, given, warn) });
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        faults.push(located(`Reaction '${str(id)}': ${describeError(error)}`, [id, key]));
      }
    }
  }
  return { reactions: ordered.sort((a, b) => a.order - b.order).map(({ reaction }) => reaction), faults, warnings };
}
