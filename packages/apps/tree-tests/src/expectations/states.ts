import { COMMON_ARGUMENTS, REQUISITES } from '@saltern/engine';
import type { CompiledMinion, State } from '@saltern/impact';
import { createBuiltInCatalog } from '@saltern/runtime';
import { matchesGlob } from '@saltern/text';
import { didYouMean, isCollection, isMapping, repr, str, type Value } from '@saltern/values';
import type { Entry } from '../format/entry.ts';
import { STATE_KEYS } from '../format/keys.ts';
import { absenceChecks } from './absence.ts';
import { type Check, type Failure, failure, failuresOf, isSame, mismatch, type Subject } from './check.ts';

type StateCheck = (subject: Subject & { readonly state: State }) => Promise<Failure[]>;

const REQUISITE_KINDS = Object.fromEntries(
  [...REQUISITES].filter((kind) => !/_in$|^use$/.test(kind)).map((kind) => [kind, kind]),
);

const functionOf = ({ chunk }: State): string => `${chunk.module}.${chunk.fun}`;

function statesCalled(name: string, { highstate: { states } }: CompiledMinion): State[] {
  const byId = states.filter(({ chunk }) => chunk.id === name);
  return byId.length > 0 ? byId : states.filter(({ chunk }) => chunk.name === name);
}

async function missing(name: string, entry: Entry, { highstate, shown }: CompiledMinion): Promise<Failure[]> {
  const ids = await Promise.all(highstate.states.map(({ chunk }) => shown.nameOf(chunk, 'id')));
  return failure(entry, `There is no state "${name}". ${didYouMean(name, ids) ?? ''}`.trim());
}

/** `644` and `'0644'` are one mode. */
const canonical = (name: string, value: Value): Value =>
  /(^|_)mode$/.test(name) && !isCollection(value) && /^[0-7]+$/.test(str(value)) ? Number(str(value)) : value;

/** An argument that the state does not have is never given. Of the tree's own states, only the text is known. */
async function unknownArgument(state: State, entry: Entry, spelling: Subject['spelling']): Promise<Failure[]> {
  const { key } = entry;
  const definition = await createBuiltInCatalog().findState(functionOf(state));
  const common = COMMON_ARGUMENTS.flatMap(({ args }) => args.map(({ name }) => name));
  const names = [...Object.keys(definition?.args.shape ?? {}), ...common];
  if (names.includes(key) || (!definition && (await spelling()).hasName(key))) return [];
  return failure(entry, `${functionOf(state)} has no argument "${key}". ${didYouMean(key, names) ?? ''}`.trim());
}

const argumentCheck =
  (id: string, expected: Entry): StateCheck =>
  async ({ state, shown, spelling }) => {
    const { key, value } = expected;
    const found = state.asWritten(state.chunk.args.get(key) ?? null);
    if (isSame(canonical(key, found), canonical(key, value)))
      return state.chunk.args.has(key) ? [] : unknownArgument(state, expected, spelling);
    const told = state.chunk.args.has(key) ? await shown.argumentOf(state.chunk, key, found) : 'no such argument';
    return failure(expected, mismatch(`The argument ${key} of "${id}" differs.`, repr(value), shown.finish(told)));
  };

function requisiteCheck(id: string, kind: string, item: Entry): StateCheck {
  const other = item.text();
  return async ({ state, shown }) => {
    const targets = state.requisites(kind);
    if (targets.some((chunk) => chunk.id === other || chunk.name === other)) return [];
    const ids = new Set(await Promise.all(targets.map((chunk) => shown.nameOf(chunk, 'id'))));
    return failure(item, mismatch(`The ${kind} of "${id}" lacks a state.`, other, [...ids].join(', ') || 'none'));
  };
}

function stateCheck(name: string, entry: Entry, fields: Partial<Record<keyof typeof STATE_KEYS, Entry>>): Check {
  const fun = fields.function?.text();
  const checks = [
    ...(fields.arguments?.entries() ?? []).map((expected) => argumentCheck(name, expected)),
    ...Object.values(fields.requisites?.fields(REQUISITE_KINDS) ?? {}).flatMap((list) =>
      (list as Entry).items().map((item) => requisiteCheck(name, (list as Entry).key, item)),
    ),
  ];
  return async (compiled) => {
    const all = statesCalled(name, compiled);
    if (all.length === 0) return missing(name, entry, compiled);
    const fitting = all.filter((state) => fun === undefined || functionOf(state) === fun);
    const found = [...new Set(all.map(functionOf))].join(', ');
    if (fitting.length === 0)
      return failure(fields.function ?? entry, mismatch(`The function of "${name}" differs.`, fun ?? '', found));
    // An ID may have several functions and names. One of them must fit, or the nearest is reported.
    let nearest: Failure[] | undefined;
    for (const state of fitting) {
      const failures = await failuresOf(checks, { ...compiled, state });
      if (failures.length < (nearest?.length ?? Number.POSITIVE_INFINITY)) nearest = failures;
      if (failures.length === 0) break;
    }
    return nearest ?? [];
  };
}

export const stateChecks = (entry: Entry): Check[] =>
  isMapping(entry.value)
    ? entry.entries().map((one) => stateCheck(one.key, one, one.value === null ? {} : one.fields(STATE_KEYS)))
    : entry.items().map((item) => stateCheck(item.text(), item, {}));

const packagesOf = ({ chunk: { module, args } }: State): string[] =>
  (module === 'pkg' ? [args.get('pkgs') ?? [], args.get('sources') ?? []].flat() : [])
    .flatMap((item) => (isMapping(item) ? [...item.keys()] : [item]))
    .map(str);

/** Of ours, such as `cmd.run` or `cmd.*`. */
async function namesStateFunction(pattern: string): Promise<boolean> {
  const module = /^(\w+)\./.exec(pattern)?.[1];
  const states = module === undefined ? undefined : (await createBuiltInCatalog().module(module))?.states;
  return Object.keys(states ?? {}).some((fun) => matchesGlob(pattern, `${module}.${fun}`));
}

export const noStateChecks = (entry: Entry): Check[] =>
  absenceChecks(entry, (item) => {
    const pattern = item.text();
    const fits = (name: string): boolean => name === pattern || matchesGlob(pattern, name);
    // `user*` is meant for IDs, and not for user.present.
    const functionsOf = (state: State): string[] => (pattern.includes('.') ? [functionOf(state)] : []);
    return {
      isSpelt: (spelling) => spelling.hasName(pattern) || namesStateFunction(pattern),
      async check({ highstate, shown }) {
        const state = highstate.states.find((each) =>
          [each.chunk.id, each.chunk.name, ...packagesOf(each), ...functionsOf(each)].some(fits),
        );
        if (!state) return [];
        const found = `"${await shown.nameOf(state.chunk, 'id')}", a ${functionOf(state)} in ${state.chunk.sls}`;
        return failure(item, mismatch('A state should not be there.', `no ${pattern}`, found));
      },
    };
  });

export function orderChecks(entry: Entry): Check[] {
  const [items, names] = [entry.items(), entry.texts()];
  if (names.length < 2) entry.refuse('"order" needs at least two states');
  return [
    async (compiled) => {
      const turns = names.map((name) => statesCalled(name, compiled).map(({ turn }) => turn));
      for (const [at, own] of turns.entries()) {
        const [name, item] = [names[at] as string, items[at] as Entry];
        if (own.length === 0) return missing(name, item, compiled);
        if (Math.min(...own) <= Math.max(...(turns[at - 1] ?? [])))
          return failure(item, `"${name}" should run after "${names[at - 1]}", and runs before it.`);
      }
      return [];
    },
  ];
}
