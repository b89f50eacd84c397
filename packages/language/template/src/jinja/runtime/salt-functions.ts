import { type Mapping, UserError } from '@saltern/values';
import type { Functions } from '../../environment.ts';
import { RenderError } from '../../render-error.ts';
import { after, type Eventually } from '../eventually.ts';
import { Fault } from '../faults.ts';
import { dataOf, isPlain, stringOf } from '../values/conversion.ts';
import {
  type CallSite,
  type Dict,
  type Item,
  type Keywords,
  type RenderState,
  TemplateObject,
  unmarked,
} from '../values/item.ts';
import { type BuiltinTable, builtinsOf, methodOf, REQUIRED } from '../values/signature.ts';
import { missingMember, Undefined } from '../values/undefined.ts';
import { callForTemplate } from './function-call.ts';
import { StandIns } from './stand-ins.ts';

const GETTERS = /^(grains|pillar|config|defaults)\.get$/;

/**
 * The position of the argument that a call does not walk, however large it has grown: the default that a getter hands
 * back, or the mapping that is merged into. A further argument, such as `in_place=false`, may ask for a copy.
 */
function unwalkedArgument(name: string, args: readonly Item[], keywords: Keywords): number | undefined {
  if (GETTERS.test(name)) return args.length === 2 && !keywords.has('merge') ? 1 : undefined;
  if (name === 'slsutil.update') return 0;
  const inPlace = args.length > 3 ? args[3] : keywords.get('in_place');
  return name === 'defaults.merge' && (inPlace === undefined || inPlace === true) ? 0 : undefined;
}

class SaltFunction extends TemplateObject {
  readonly type = 'function';

  constructor(private readonly name: string) {
    super();
  }

  override call(args: readonly Item[], keywords: Keywords, { render }: CallSite): Eventually<Item> {
    const found = GETTERS.test(this.name) ? this.lookUp(args, keywords, render) : undefined;
    if (found instanceof Promise)
      return found.then((item) => (item === undefined ? this.callOut(args, keywords, render) : item));
    return found === undefined ? this.callOut(args, keywords, render) : found;
  }

  /** Most calls in a template are of this kind, and only the first of them has to wait. */
  private lookUp(args: readonly Item[], keywords: Keywords, render: RenderState): Eventually<Item | undefined> {
    const {
      getters,
      environment: { functions },
    } = render;
    const path = args[0];
    const fallback = args.length > 1 ? args[1] : keywords.get('default');
    if (typeof path !== 'string' || args.length + keywords.size !== (fallback === undefined ? 1 : 2)) return undefined;
    if (!functions.getter || (fallback !== undefined && !isPlain(fallback))) return undefined;
    if (getters.has(this.name)) return getters.get(this.name)?.(path, fallback);
    return render.budget.waitFor(async () => {
      const getter = await functions.getter?.(this.name);
      getters.set(this.name, getter);
      return getter?.(path, fallback);
    });
  }

  private callOut(args: readonly Item[], keywords: Keywords, render: RenderState): Eventually<Item> {
    const call = (inputs: readonly Item[]) => this.run(inputs.slice(0, -1), inputs.at(-1) as Keywords, render);
    return callForTemplate(this.name, [...args, keywords as Dict], call, render);
  }

  private async run(args: readonly Item[], keywords: Keywords, render: RenderState): Promise<Item> {
    const standIns = new StandIns(this.name);
    const unwalked = unwalkedArgument(this.name, args, keywords);
    const values = args.map((item, index) =>
      index === unwalked && isPlain(item) ? item : dataOf(standIns.hide(item, index)),
    );
    const kwargs: Mapping = new Map();
    for (const [name, item] of keywords) kwargs.set(name, dataOf(standIns.hide(item, name)));
    try {
      const result = await render.budget.waitFor(() => render.environment.functions.call(this.name, values, kwargs));
      if (!render.getters.get(this.name)) {
        render.nesting.forget();
        for (const [name, getter] of render.getters) if (getter) render.getters.delete(name);
      }
      return standIns.restore(result, [...args, ...keywords.values()]);
    } catch (cause) {
      if (!(cause instanceof UserError) || cause instanceof RenderError) throw cause;
      throw new Fault('function', cause.message, { hint: cause.hint, cause });
    }
  }

  override toString(): string {
    return `<function ${this.name}>`;
  }
}

/** Calling it is an error like any undefined's, with what the functions' owner suggests instead. */
class MissingFunction extends Undefined {
  constructor(
    private readonly name: string,
    private readonly absence: Undefined,
  ) {
    super(absence.lenient, absence.explain);
  }

  override async call(_args: readonly Item[], _keywords: Keywords, { render }: CallSite): Promise<Item> {
    const hint = await render.environment.functions.suggest?.(this.name);
    throw new Fault('undefined', this.absence.explain().message, { hint });
  }
}

/** `salt.pillar`, on the way to `salt.pillar.get`. */
class SaltModule extends TemplateObject {
  readonly type = 'salt.loader.lazy.LoadedMod';

  constructor(
    private readonly salt: SaltFunctions,
    private readonly name: string,
  ) {
    super();
  }

  override attribute(name: string): Eventually<Item | undefined> {
    return this.salt.find(`${this.name}.${name}`, this, name);
  }
}

/** Asking whether a function exists suspends the template, so a yes is remembered. */
const knownNames = new WeakMap<Functions, Set<string>>();

/** The `salt` variable. */
export class SaltFunctions extends TemplateObject {
  readonly type = 'salt.utils.templates.AliasedLoader';

  constructor(
    private readonly functions: Functions,
    private readonly lenient: boolean,
  ) {
    super();
  }

  has(item: Item): Eventually<boolean> {
    const name = unmarked(item);
    if (typeof name !== 'string') return false;
    const known = knownNames.get(this.functions) ?? new Set();
    if (known.has(name)) return true;
    return this.functions.has(name).then((exists) => {
      if (exists) knownNames.set(this.functions, known.add(name));
      return exists;
    });
  }

  /** `owner` and `key` are how the template spelt the name. */
  find(name: string, owner: Item, key: string): Eventually<Item> {
    return after(this.has(name), (exists) =>
      exists ? new SaltFunction(name) : new MissingFunction(name, missingMember(this.lenient, owner, key)),
    );
  }

  override attribute(name: string): Eventually<Item | undefined> {
    return name.includes('.')
      ? this.find(name, this, name)
      : (methodOf(METHODS, this, name) ?? new SaltModule(this, name));
  }
}

const METHODS: BuiltinTable<SaltFunctions> = {
  get: builtinsOf<SaltFunctions>()({ key: REQUIRED, default: null }, (salt, args) =>
    after(salt.has(args.key), (exists) => (exists ? new SaltFunction(stringOf(args.key)) : args.default)),
  ),
  // Only for `in`: listing the names would load every module.
  keys: builtinsOf<SaltFunctions>()({}, (salt) => salt),
};
