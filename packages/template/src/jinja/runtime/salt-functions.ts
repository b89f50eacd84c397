import { type Mapping, UserError } from '@saltern/data';
import type { Functions } from '../../environment.ts';
import { RenderError } from '../../render-error.ts';
import { after, type Eventually } from '../eventually.ts';
import { Fault } from '../faults.ts';
import { dataOf, stringOf } from '../values/conversion.ts';
import { type Item, type Keywords, TemplateObject, unmarked } from '../values/item.ts';
import { type BuiltinTable, builtinsOf, methodOf, REQUIRED } from '../values/signature.ts';
import type { Frame } from './frame.ts';

class SaltFunction extends TemplateObject {
  readonly type = 'function';

  constructor(private readonly name: string) {
    super();
  }

  override async call(args: readonly Item[], keywords: Keywords, { render }: Frame): Promise<Item> {
    const values = args.map(dataOf);
    const kwargs: Mapping = new Map();
    for (const [name, item] of keywords) kwargs.set(name, dataOf(item));
    try {
      return await render.budget.waitFor(() => render.environment.functions.call(this.name, values, kwargs));
    } catch (cause) {
      if (!(cause instanceof UserError) || cause instanceof RenderError) throw cause;
      throw new Fault('function', cause.message, { hint: cause.hint, cause });
    }
  }

  override toString(): string {
    return `<function ${this.name}>`;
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
    return this.salt.find(`${this.name}.${name}`);
  }
}

/** Asking whether a function exists suspends the template, so a yes is remembered. */
const knownNames = new WeakMap<Functions, Set<string>>();

/** The `salt` variable. */
export class SaltFunctions extends TemplateObject {
  readonly type = 'salt.utils.templates.AliasedLoader';

  constructor(private readonly functions: Functions) {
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

  find(name: string): Eventually<Item | undefined> {
    return after(this.has(name), (exists) => (exists ? new SaltFunction(name) : undefined));
  }

  override attribute(name: string): Eventually<Item | undefined> {
    return name.includes('.') ? this.find(name) : (methodOf(METHODS, this, name) ?? new SaltModule(this, name));
  }
}

const METHODS: BuiltinTable<SaltFunctions> = {
  get: builtinsOf<SaltFunctions>()({ key: REQUIRED, default: null }, (salt, args) =>
    after(salt.find(stringOf(args.key)), (found) => found ?? args.default),
  ),
};
