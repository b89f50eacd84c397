import { ArgumentError, parseArguments } from '@saltern/arguments';
import {
  argumentWarnings,
  type Chunk,
  GUARDS,
  refuseEmptyArguments,
  refuseIdleProtections,
  type StateDefinition,
} from '@saltern/engine';
import { isMapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import type { Findings } from '../findings.ts';
import { goTogether } from '../jinja/page.ts';
import type { KnownModules } from '../known-modules.ts';
import { isUnknown, knownText } from '../outline.ts';
import { type Argument, argumentOf, type Declared } from './declarations.ts';

const SLOT = /__slot__:salt:\s*([\w.]+)\s*\(/g;

/** Only what the file itself says is judged: not a slot, a sealed value, or a list that a loop may add to. */
function isSettled(declared: Declared, { value }: Argument): boolean {
  if (value === null || isUnknown(value) || /__slot__:|sealed:v1:|BEGIN PGP/.test(str(value))) return false;
  return typeof value !== 'object' || declared.entry.isPlain;
}

function valueFault(state: StateDefinition, { name, value }: Argument): string | undefined {
  const field = state.args.shape[name];
  try {
    if (field && name !== state.keywords) parseArguments(z.object({ [name]: field }), { [name]: value });
    return undefined;
  } catch (error) {
    if (error instanceof ArgumentError) return error.message;
    throw error;
  }
}

/** Why a run would fail the state for its one argument, which was meant to protect and does not. */
function refusalOf(state: StateDefinition, chunk: Chunk, name: string, isWrittenOut: boolean): string | undefined {
  try {
    refuseIdleProtections(state, chunk);
    if (isWrittenOut) refuseEmptyArguments(chunk, chunk.args, new Set([name]));
    return undefined;
  } catch (error) {
    if (error instanceof UserError) return error.message.replace('was not run', 'is not run');
    throw error;
  }
}

/** A file state passes unknown arguments on to its template. Where it surely has none, a run finds them unused. */
function asItRuns(state: StateDefinition, { module, id, args, entry }: Declared): StateDefinition {
  const mayGiveTemplate = ({ name }: Argument) => isUnknown(name) || ['template', 'names', 'use'].includes(name);
  const mayRender = id !== str(entry.key) || entry.hasGap || args.some(mayGiveTemplate);
  return module === 'file' && state.reportsUnused && !mayRender ? { ...state, keywords: undefined } : state;
}

/** Reports the arguments of a built-in state that a run would ignore or refuse. */
export function checkArguments(definition: StateDefinition, declared: Declared, findings: Findings): void {
  const state = asItRuns(definition, declared);
  const { id, module, fun = '', entry } = declared;
  const subject = `${module}.${fun}`;
  // A guard takes some arguments, and one may be in a branch that this sketch does not show.
  const guards = entry.isPlain ? GUARDS.filter((guard) => argumentOf(declared, guard)) : GUARDS;
  for (const argument of declared.args.filter(({ name }) => !isUnknown(name) && name !== 'names')) {
    const value = isUnknown(argument.value) ? null : argument.value;
    const args = new Map<string, Value>([...guards.map((guard) => [guard, null] as const), [argument.name, value]]);
    const chunk = { id, name: id, module, fun, args, position: 0, warnings: [], locate: () => undefined };
    const refusal = refusalOf(state, chunk, argument.name, entry.isPlain && !isUnknown(argument.value));
    const warnings = refusal ? [] : argumentWarnings(state, chunk);
    const fault = refusal ?? (isSettled(declared, argument) ? valueFault(state, argument) : undefined);
    if (warnings.length === 0 && fault === undefined) continue;
    const place = argument.lineAt();
    if (place.isMixed || !goTogether(place.conditions, declared.line().conditions)) continue;
    for (const warning of warnings)
      findings.add('warning', {
        kind: 'argument',
        place,
        subject,
        message: warning.replace('so it was ignored', 'so it is ignored'),
      });
    if (fault) findings.add('error', { kind: 'argument', place, subject, message: refusal ?? `${subject}: ${fault}` });
  }
}

/** Checks the functions that a state's arguments name: those of `module.run`, of guards and of slots. */
export async function checkNamedFunctions(declared: Declared, knownModules: KnownModules): Promise<void> {
  const { module, fun, args, id } = declared;
  const name = argumentOf(declared, 'name');
  const own = name ? str(name.value) : id;
  const ownLine = () => name?.lineAt() ?? declared.entry.lineAt();
  const isNamed = name !== undefined || (!argumentOf(declared, 'names') && !declared.entry.hasGap);
  if (module === 'module') {
    const dotted = args.filter((argument) => argument.name.includes('.') || isUnknown(argument.name));
    for (const argument of dotted) await knownModules.checkFunction(argument.name, argument.lineAt());
    if (dotted.length === 0 && isNamed && /^\w+\.\w+$/.test(own)) await knownModules.checkFunction(own, ownLine());
  } else if (module === 'salt' && isNamed && /^\w+\.\w+$/.test(own)) {
    if (fun === 'function') await knownModules.checkFunction(own, ownLine());
    else if (fun === 'runner' || fun === 'wheel') await knownModules.checkOnMaster(fun, own, ownLine());
  }
  for (const argument of args) {
    const isGuard = argument.name === 'onlyif' || argument.name === 'unless';
    const guards = isGuard ? [argument.value].flat().filter(isMapping) : [];
    const named = [
      ...guards.map((guard) => guard.get('fun')),
      ...(module === 'schedule' && argument.name === 'function' ? [argument.value] : []),
      ...Array.from(str(argument.value).matchAll(SLOT), ([, slot]) => slot),
    ];
    for (const text of named.flatMap((value) => knownText(value) ?? []))
      await knownModules.checkFunction(text, argument.lineAt());
  }
}
