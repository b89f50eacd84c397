import { isMapping, type Mapping, mapping, UserError, type Value } from '@saltern/values';

const NOT_STATES = new Set<Value>(['include', 'exclude', 'extend']);
const REQUISITE = /^(require|watch|listen|onchanges|onfail|prereq|use)(_in|_any|_all)?$/;
const ORDERING = /^(require|watch|listen|onchanges|onfail)(_in)?$/;

interface State {
  readonly id: string;
  readonly module: string;
  /** Its arguments, to be changed in place. */
  readonly list: Value[];
}

interface Options {
  readonly sls: string;
  readonly saltenv: string;
  /** The letters of the `#!` line. */
  readonly flags: string;
}

export const argumentsOf = (item: Value): [Value, Value][] => (isMapping(item) ? [...item] : []);
const listOf = (value: Value | undefined): Value[] => (Array.isArray(value) ? value : []);
const isRelative = (name: Value | undefined): name is string => typeof name === 'string' && name.startsWith('.');
const argumentOf = ({ list }: State, name: string): Value | undefined => new Map(list.flatMap(argumentsOf)).get(name);
const referenceTo = ({ module, id }: State): Mapping => new Map([[module, id]]);

/** What is malformed is passed over, for the compiler to name. */
export function statesOf(high: Value | undefined): State[] {
  return argumentsOf(high ?? null).flatMap(([id, body]) =>
    argumentsOf(NOT_STATES.has(id) ? null : body).flatMap(([key, list]) =>
      Array.isArray(list) ? [{ id: id as string, module: String(key).split('.')[0] as string, list }] : [],
    ),
  );
}

/** In `a.b.c`, `.d` is `a.b.d`, and each further dot goes up once more. */
function fullSls(relative: string, sls: string): string {
  const dots = relative.search(/[^.]|$/);
  const parts = sls.split('.');
  if (dots > parts.length) throw new UserError('Attempted relative include goes beyond top level package');
  return [...parts.slice(0, -dots), relative.slice(dots)].join('.');
}

/** In `a.b`, `.x` is `a.b::x`, and `.c::x` is `a.c::x`. */
export function fullId(id: Value, sls: string): Value {
  if (!isRelative(id)) return id;
  return id.includes('::') ? fullSls(id, sls) : fullSls(id, `${sls}.`).replace(/\.(?=[^.]*$)/, '::');
}

function expandShortForms(high: Mapping, { sls, saltenv }: Options): void {
  for (const [id, body] of high)
    if (typeof body === 'string' && !NOT_STATES.has(id)) high.set(id, new Map([[body, []]]));
  const includes = listOf(high.get('include'));
  includes.forEach((item, index) => {
    const [environment, name] = argumentsOf(item)[0] ?? [saltenv, item];
    if (isRelative(name)) includes[index] = new Map([[environment, fullSls(name, sls)]]);
  });
  for (const item of listOf(high.get('exclude')).filter(isMapping)) {
    const name = item.get('sls');
    if (isRelative(name)) item.set('sls', fullSls(name, sls));
  }
}

/** Each state requires the one before it, so no requisite may point the other way. */
function chain(states: readonly State[]): void {
  const positions = new Map(states.map(({ id, module }, index) => [`${id}:${module}`, index]));
  states.forEach((state, index) => {
    if (argumentOf(state, 'names') !== undefined)
      throw new UserError(
        `'names' declaration(found in state id: ${state.id}) is not supported with implicitly ordered states!`,
      );
    for (const [kind, targets] of state.list.flatMap(argumentsOf)) {
      if (!ORDERING.test(String(kind))) continue;
      const isIn = String(kind).endsWith('_in');
      for (const [module, id] of listOf(targets).flatMap(argumentsOf)) {
        const other = positions.get(`${id}:${module}`) ?? index;
        if (isIn ? other < index : other > index)
          throw new UserError(
            `State(${state.id}:${state.module}) can't ${kind} a state(${id}:${module}) defined ${isIn ? 'before' : 'after'} it!`,
          );
      }
    }
    const before = states[index - 1];
    if (!before) return;
    const required = argumentOf(state, 'require');
    if (Array.isArray(required)) required.unshift(referenceTo(before));
    else state.list.push(mapping({ require: [referenceTo(before)] }));
  });
}

function addMarker(high: Mapping, name: string, requisite: string, states: readonly State[]): void {
  if (high.has(`.${name}`))
    throw new UserError(`Can't generate ${name} state(.${name})! The same state id already exists!`);
  high.set(`.${name}`, new Map([['stateconf.set', [new Map([[requisite, states.map(referenceTo)]])]]]));
}

/** As in Salt, the renamed states move behind the others, which decides their order. */
function rename(high: Mapping, sls: string): void {
  for (const state of statesOf(high)) {
    const requisites = state.list.flatMap(argumentsOf).filter(([kind]) => REQUISITE.test(String(kind)));
    for (const targets of requisites.map(([, value]) => listOf(value)))
      targets.forEach((target, index) => {
        const renamed = argumentsOf(target).map(([module, id]): [Value, Value] => [module, fullId(id, sls)]);
        targets[index] = isMapping(target) ? new Map(renamed) : fullId(target, sls);
      });
    if (isRelative(state.id) && state.module !== 'stateconf' && argumentOf(state, 'name') === undefined)
      state.list.unshift(mapping({ name: state.id.slice(1) }));
  }
  for (const [id, body] of [...high].filter(([key]) => isRelative(key))) {
    const full = fullId(id, sls);
    if (high.has(full))
      throw new UserError(`Can't rename state id(${id}) into ${full} because the later already exists!`);
    high.delete(id);
    high.set(full, body);
  }
}

/** Changes `high` to what the compiler takes, and returns it. */
export function rewrite(high: Mapping, options: Options): Mapping {
  const { flags, sls } = options;
  expandShortForms(high, options);
  const states = statesOf(high);
  if (flags.includes('o')) chain(states);
  if (flags.includes('s') && states.length > 0) addMarker(high, 'start', 'require_in', states.slice(0, 1));
  if (!flags.includes('G')) addMarker(high, 'goal', 'require', statesOf(high));
  const extensions = high.get('extend');
  if (isMapping(extensions)) rename(extensions, sls);
  rename(high, sls);
  return high;
}
