import { type Replacements, withReplacements } from '@saltern/builtin';
import type { ApplyContext, FunctionDefinition, InspectContext, StateDefinition } from '@saltern/engine';
import { arg } from '@saltern/kit';
import { splitName } from '@saltern/registry';
import { isTruthy, type LooseRecord, type Mapping, mapping, str, toValue, UserError } from '@saltern/values';

interface Replaced {
  readonly module: string;
  readonly tree: ReadonlyMap<string, FunctionDefinition>;
  readonly lent: ReadonlyMap<string, FunctionDefinition>;
  /** Why the tree's file for the module does not load. */
  readonly fault?: string;
}

/** By module of states: the functions that ours call as Salt's do, and those that only Salt's call. Of others, any may matter. */
const USES: Readonly<Record<string, { readonly called: string; readonly passedOver: string }>> = {
  pkg: {
    called:
      'install remove purge upgrade list_pkgs latest_version list_upgrades refresh_db hold unhold list_holds normalize_name',
    passedOver: 'version version_cmp verify list_patches list_installed_patches list_downloaded',
  },
  pkgrepo: { called: '', passedOver: 'get_repo mod_repo del_repo del_repo_key' },
  service: {
    called: 'start stop restart reload force_reload enable disable enabled status available get_all',
    passedOver: 'disabled full_restart mask unmask masked',
  },
};

/** The function that gets a state's unknown arguments, as in Salt. */
const RECEIVERS: Readonly<Record<string, string>> = {
  'pkg.installed': 'install',
  'pkg.latest': 'install',
  'pkg.removed': 'remove',
  'pkg.purged': 'purge',
};

const FORWARDED = '__forwarded';

/** Salt's states always give these. A function that does not declare one misses nothing. */
const ASKS_NOTHING = ['refresh', 'normalize', 'versions_as_list'];

function replacementsFor(
  context: ApplyContext,
  module: string,
  functions: Replacements['functions'],
  forwarded: LooseRecord,
): Replacements {
  return {
    functions,
    forwarded,
    call(name, args = [], kwargs = {}) {
      const {
        keywords,
        args: { shape },
      } = functions.get(name) as FunctionDefinition;
      const taken = [...mapping(kwargs)].filter(
        ([key, value]) =>
          keywords !== undefined ||
          Object.hasOwn(shape, str(key)) ||
          (isTruthy(value) && !ASKS_NOTHING.includes(str(key))),
      );
      return context.functions.call(`${module}.${name}`, args.map(toValue), new Map(taken));
    },
  };
}

/** What a function of the tree does is opaque, so such a state has no reversal. */
function calling(
  state: StateDefinition,
  module: string,
  functions: Replacements['functions'],
  forwards = false,
): StateDefinition {
  const given = new WeakMap<object, LooseRecord>();
  // The engine hands every part of a state the whole context, and only its type keeps a part from acting.
  const within = (context: InspectContext): ApplyContext => {
    const whole = context as ApplyContext;
    return withReplacements(whole, replacementsFor(whole, module, functions, given.get(context.state) ?? {}));
  };
  const { apply, onWatch } = state;
  return {
    ...state,
    ...(forwards && { args: state.args.extend({ [FORWARDED]: arg.mapping }), keywords: FORWARDED }),
    reversal: undefined,
    onWatch: onWatch && calling(onWatch, module, functions),
    inspect(args, context) {
      if (forwards) given.set(context.state, Object.fromEntries(args[FORWARDED] as Mapping));
      return state.inspect(args, within(context));
    },
    apply: apply && ((step, context) => apply(step, within(context))),
  };
}

const warning = (state: StateDefinition, words: string): StateDefinition => ({
  ...state,
  plan(args, facts) {
    const plan = state.plan(args, facts);
    return { ...plan, warnings: [...(plan.warnings ?? []), words] };
  },
});

/** One of our states, which calls the functions that are replaced or else says that it does not. */
export function overReplaced(
  state: StateDefinition,
  fullName: string,
  { module, tree, lent, fault }: Replaced,
): StateDefinition {
  const uses = USES[splitName(fullName)[0]];
  if (fault !== undefined) {
    const words = `The tree's module '${module}' could not be loaded: ${fault}`;
    if (!uses?.called) return warning(state, words);
    const inspect = () => Promise.reject(new UserError(words));
    return { ...state, inspect, onWatch: state.onWatch && { ...state.onWatch, inspect } };
  }
  const called = new Map([...lent, ...tree].filter(([name]) => uses?.called.split(' ').includes(name)));
  const adapted = called.size > 0 ? calling(state, module, called, called.has(RECEIVERS[fullName] ?? '')) : state;
  const passedOver = [...tree.keys()].filter((name) => uses?.passedOver.split(' ').includes(name) ?? true);
  if (passedOver.length === 0) return adapted;
  const names = passedOver.map((name) => `${module}.${name}`).join(', ');
  return warning(
    adapted,
    `The tree replaces ${names}, which ${fullName} does not call. To change the state, replace it in _states/.`,
  );
}
