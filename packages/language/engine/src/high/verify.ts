import { isCollection, isMapping, str, typeName, type Value } from '@saltern/values';
import { located, refuseIfAny } from './faults.ts';
import { type Declaration, firstKey, type HighData, isStrayRequisite } from './high-data.ts';

/** Salt insists on a list for these, and looks among them for two states that name each other. */
const STRICT_REQUISITES: ReadonlySet<Value> = new Set(['require', 'watch', 'prereq', 'onchanges']);

class Verifier {
  readonly faults: string[] = [];
  readonly #requirements = new Set<string>();

  declaration(declaration: Declaration): void {
    const { id, sls, states, locate } = declaration;
    if (typeof id !== 'string') {
      const words = `ID '${str(id)}' in SLS '${sls}' is not formed as a string, but is a ${typeName(id)}`;
      this.faults.push(located(`${words}. It may need to be quoted.`, locate()));
    }
    states.forEach((items, module) => {
      if (Array.isArray(items)) this.#state(declaration, module, items);
      else this.faults.push(notAList(declaration, module, items));
    });
  }

  #state(declaration: Declaration, module: string, items: readonly Value[]): void {
    const { id, sls, locate } = declaration;
    let functions = 0;
    for (const item of items) {
      if (isMapping(item)) item.forEach((value, key) => void this.#argument(declaration, module, key, value));
      if (typeof item !== 'string') continue;
      functions++;
      if (!/\s/.test(item.trim())) continue;
      const words =
        `The function "${item}" in state "${str(id)}" in SLS "${sls}" has whitespace, a function with whitespace ` +
        'is not supported, perhaps this is an argument that is missing a ":"';
      this.faults.push(located(words, locate(module)));
    }
    if (functions === 0 && !isStrayRequisite(module, items as Value[])) {
      const hint = STRICT_REQUISITES.has(module) ? `Write "- ${module}:" among the arguments of the state.` : undefined;
      this.faults.push(located(`No function declared in state '${module}' in SLS '${sls}'`, locate(module), hint));
    } else if (functions > 1) {
      const hint = 'An argument needs a colon and a space after its name.';
      this.faults.push(
        located(`Too many functions declared in state '${module}' in SLS '${sls}'`, locate(module), hint),
      );
    }
  }

  #argument(declaration: Declaration, module: string, key: Value, value: Value): void {
    if (key !== 'names' && !STRICT_REQUISITES.has(key)) return;
    const { id, sls, locate } = declaration;
    const kind = str(key);
    if (!Array.isArray(value)) {
      const subject = kind === 'names' ? "'names' argument" : `${kind} statement`;
      const words = `The ${subject} in state '${str(id)}' in SLS '${sls}' needs to be formed as a list`;
      this.faults.push(located(words, locate(module, kind)));
    } else if (kind !== 'names') {
      for (const requisite of value) {
        const words = this.#requisiteFault(declaration, module, kind, requisite);
        if (words) this.faults.push(located(words, locate(module, kind)));
      }
    }
  }

  #requisiteFault({ id, sls }: Declaration, module: string, kind: string, requisite: Value): string | undefined {
    if (typeof requisite === 'string') return undefined;
    const key = firstKey(requisite);
    if (!isMapping(requisite) || key === undefined) {
      return `Requisite declaration ${str(requisite)} in SLS ${sls} is not formed as a single key dictionary`;
    }
    const type = str(key);
    const target = requisite.get(key) as Value;
    if (type.includes('.')) {
      return (
        `Invalid requisite type '${type}' in state '${str(id)}', in SLS '${sls}'. ` +
        `Requisite types must not contain dots, did you mean '${type.slice(0, type.indexOf('.'))}'?`
      );
    }
    if (isCollection(target)) {
      return `Illegal requisite "${str(target)}", please check your syntax.\n`;
    }
    if (kind === 'prereq') return undefined;
    const own = `${module}\0${str(id)}`;
    const other = `${type}\0${str(target)}`;
    this.#requirements.add(`${own}\0${other}`);
    if (!this.#requirements.has(`${other}\0${own}`)) return undefined;
    return `A recursive requisite was found, SLS "${sls}" ID "${str(id)}" ID "${str(target)}"`;
  }
}

export function notAList({ id, sls, locate }: Declaration, module: string, items: Value): string {
  if (items !== null) {
    const words = `State '${str(id)}' in SLS '${sls}' is not formed as a list`;
    return located(words, locate(module), 'Put a dash and a space before each argument.');
  }
  const words =
    `ID '${str(id)}' in SLS '${sls}' contains a short declaration (${module}) with a trailing colon. ` +
    'When not passing any arguments to a state, the colon must be omitted.';
  return located(words, locate(module));
}

/** Throws a `CompileError` that names every declaration of the wrong shape. */
export function verifyHighData({ declarations }: HighData): void {
  const verifier = new Verifier();
  for (const declaration of declarations.values()) verifier.declaration(declaration);
  refuseIfAny(verifier.faults);
}
