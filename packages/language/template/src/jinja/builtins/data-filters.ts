import { parseJson, parseYaml } from '@saltern/codecs';
import { clone, prettyPrint, UserError, type Value } from '@saltern/values';
import { readDocument } from '../../provenance/document.ts';
import { BoundedCache } from '../bounded-cache.ts';
import { after } from '../eventually.ts';
import { Fault } from '../faults.ts';
import type { Output } from '../output.ts';
import type { DataFormat } from '../syntax/tree.ts';
import { ownAttributeOf } from '../values/access.ts';
import { dataOf, reprOf, stringOf, textOf } from '../values/conversion.ts';
import { type CallSite, type Keywords, TemplateObject, truth } from '../values/item.ts';
import { Module } from '../values/module.ts';
import { type Builtin, type BuiltinTable, builtin, invoke, REQUIRED } from '../values/signature.ts';
import { Undefined } from '../values/undefined.ts';

/** Every SLS of a formula imports the same few YAML files. */
const parsedYaml = new BoundedCache<Value>(2_000_000);

/** With the `output` that the text came from, an error points at the line that the user wrote. */
export function loadData(format: DataFormat, text: string, { render }: CallSite, output?: Output): Value {
  if (format === 'text') return text;
  try {
    const parse =
      format === 'json' ? parseJson : (yaml: string) => clone(parsedYaml.obtain(yaml, () => parseYaml(yaml)));
    const { masks, environment } = render;
    if (!environment.provenance) return parse(text);
    if (!masks?.isAllData(text))
      return readDocument(text, masks?.maskedOf(text) ?? text, parse, environment.provenance).value;
    const value = parse(text);
    masks.add(value, masks.originOf(text) ?? 'foreign');
    return value;
  } catch (cause) {
    if (!(cause instanceof UserError)) throw cause;
    const origin = output?.text === text ? output.originOf(cause.place?.line ?? 1) : undefined;
    if (origin) render.blame(origin);
    const opening = format === 'json' ? 'Unable to load json' : 'Encountered error loading yaml';
    throw new Fault('syntax', `${opening}: ${cause.message}`, { hint: cause.hint, cause });
  }
}

const loader = (format: DataFormat): Builtin =>
  builtin({}, (item, _, frame) =>
    item instanceof Module
      ? loadData(format, item.text(), frame, item.lineage.output)
      : loadData(format, format === 'text' ? textOf(item) : stringOf(item), frame, frame.render.captured),
  );

const orDefault = builtin({ default_value: '', boolean: false }, (item, args) =>
  item instanceof Undefined || (truth(args.boolean) && !truth(item)) ? args.default_value : item,
);

/** Filters that take a value of any kind, or make one. */
export const DATA_FILTERS: BuiltinTable = {
  default: orDefault,
  d: orDefault,
  load_yaml: loader('yaml'),
  load_json: loader('json'),
  load_text: loader('text'),
  pprint: builtin({}, (item) => (item instanceof TemplateObject ? reprOf(item) : prettyPrint(dataOf(item)))),
  attr: builtin({ name: REQUIRED }, (item, { name }, frame) => ownAttributeOf(item, textOf(name), frame.lenient)),
  method_call: builtin({ f_name: REQUIRED, '*': [], '**': null }, (item, args, frame) =>
    after(ownAttributeOf(item, stringOf(args.f_name), true), (method) =>
      method instanceof Undefined ? null : invoke(method, args['*'], args['**'] as Keywords, frame),
    ),
  ),
};
