import type { RenderedData } from '@saltern/template';
import { isMapping, isTruthy, type Mapping, str, type Value } from '@saltern/values';
import { located } from './faults.ts';
import type { Declaration, HighData, Locate } from './high-data.ts';

/** A rendered SLS file, or high data that was given as such. */
export interface Document extends RenderedData {
  readonly sls?: string;
  readonly saltenv?: string;
}

const SECTIONS: ReadonlySet<Value> = new Set(['include', 'extend', 'exclude']);

const moduleOf = (key: string): string => (key.includes('.') ? key.slice(0, key.lastIndexOf('.')) : key);
const functionOf = (key: string): string => key.slice(key.lastIndexOf('.') + 1);
const isDotted = (key: string, items: Value): items is Value[] => Array.isArray(items) && key.includes('.');
const textOf = (value: Value | undefined): string | undefined => (typeof value === 'string' ? value : undefined);

function locator(document: Document, path: readonly Value[], body: Value): Locate {
  return (module, argument) => {
    if (module === undefined || !isMapping(body)) return document.placeOf(path);
    const key = [...body.keys()].find((written) => written === module || moduleOf(str(written)) === module);
    if (key === undefined) return document.placeOf(path);
    const items = body.get(key);
    const isWanted = (item: Value): boolean => isMapping(item) && item.has(argument ?? null);
    const index = Array.isArray(items) ? items.findLastIndex(isWanted) : -1;
    return document.placeOf(index < 0 ? [...path, key] : [...path, key, index, argument ?? null]);
  };
}

/** Turns `file.managed: [...]` into `file: [..., managed]`. As in Salt, states written the long way come first. */
function readStates(body: Mapping, onRepeat: (module: string) => void): Map<string, Value> {
  const states = new Map<string, Value>();
  body.forEach((items, written) => {
    const key = str(written);
    if (!key.startsWith('_') && !isDotted(key, items)) states.set(key, Array.isArray(items) ? items.slice() : items);
  });
  body.forEach((items, written) => {
    const key = str(written);
    if (key.startsWith('_') || !isDotted(key, items)) return;
    const module = moduleOf(key);
    if (states.has(module)) onRepeat(module);
    else states.set(module, items.concat(functionOf(key)));
  });
  return states;
}

function readDeclaration(document: Document, path: Value[], body: Value, faults: string[]): Declaration | undefined {
  const id = path.at(-1) as Value;
  const locate = locator(document, path, body);
  const { sls, saltenv } = document;
  if (typeof body === 'string' && body.includes('.')) {
    return { id, sls, saltenv, locate, document, path, states: new Map([[moduleOf(body), [functionOf(body)]]]) };
  }
  if (!isMapping(body)) {
    const hint = 'An ID holds a state function, such as "pkg.installed", with no dash before it.';
    faults.push(located(`ID ${str(id)} in SLS ${sls ?? 'None'} is not a dictionary`, locate(), hint));
    return undefined;
  }
  const states = readStates(body, (module) => {
    const words = `ID '${str(id)}' in SLS '${sls ?? 'None'}' contains multiple state declarations of the same type`;
    faults.push(located(words, locate(), `Give each "${module}" state an ID of its own.`));
  });
  return {
    id,
    sls: textOf(body.get('__sls__')) ?? sls,
    saltenv: textOf(body.get('__env__')) ?? saltenv,
    locate,
    document,
    path,
    states,
  };
}

function readExtensions(document: Document, section: Value, high: HighData, faults: string[]): void {
  const { sls, placeOf } = document;
  if (!isMapping(section)) {
    faults.push(located(`Extension value in SLS '${sls}' is not a dictionary`, placeOf(['extend'])));
    return;
  }
  for (const [id, body] of section) {
    const path = ['extend', id];
    if (isMapping(body)) {
      high.extensions.push(readDeclaration(document, path, body, faults) as Declaration);
    } else faults.push(located(`Extension name '${str(id)}' in SLS '${sls}' is not a dictionary`, placeOf(path)));
  }
}

function conflict(first: Declaration, second: Declaration): string {
  const words =
    'Detected conflicting IDs, SLS IDs need to be globally unique.\n' +
    `    The conflicting ID is '${str(first.id)}' and is found in SLS '${first.saltenv}:${first.sls}' ` +
    `and SLS '${second.saltenv}:${second.sls}'`;
  return located(located(words, first.locate()), second.locate());
}

/** Adds a document's declarations, extensions and exclusions to the high data, and returns the declarations. */
export function readDocument(document: Document, high: HighData, faults: string[]): Declaration[] {
  const { value, sls, placeOf } = document;
  if (!isMapping(value)) {
    const isEmpty = value === null || (typeof value === 'string' && value.trim() === '');
    if (!isEmpty) faults.push(located(`SLS ${sls ?? 'None'} does not render to a dictionary`, placeOf([])));
    return [];
  }
  const compiled = value.get('__extend__');
  for (const section of [value.get('extend'), ...(Array.isArray(compiled) ? compiled : [])]) {
    if (isTruthy(section)) readExtensions(document, section as Value, high, faults);
  }
  const exclusions = value.get('exclude') ?? value.get('__exclude__') ?? [];
  if (Array.isArray(exclusions)) for (const exclusion of exclusions) high.exclusions.push(exclusion);
  else faults.push(located(`Exclude Declaration in SLS ${sls} is not formed as a list`, placeOf(['exclude'])));

  const own: Declaration[] = [];
  value.forEach((body, id) => {
    if (SECTIONS.has(id) || (typeof id === 'string' && id.startsWith('__'))) return;
    const declaration = readDeclaration(document, [id], body, faults);
    if (declaration === undefined) return;
    const earlier = high.declarations.get(id);
    if (earlier) faults.push(conflict(earlier, declaration));
    else high.declarations.set(id, declaration);
    own.push(declaration);
  });
  return own;
}
