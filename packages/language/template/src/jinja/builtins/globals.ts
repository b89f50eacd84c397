import { OrderedMapping, tuple } from '@saltern/values';
import { fail } from '../faults.ts';
import { checkItemCount } from '../limits.ts';
import { Range } from '../values/collections.ts';
import { DICT_METHODS, update } from '../values/container-methods.ts';
import { indexOf, textOf } from '../values/conversion.ts';
import { type Dict, type Item, TemplateObject, truth } from '../values/item.ts';
import { Namespace } from '../values/namespace.ts';
import { BoundBuiltin, type Builtin, type BuiltinTable, builtinsOf, methodOf, REQUIRED } from '../values/signature.ts';
import { loremIpsum } from './lorem-ipsum.ts';

class Cycler extends TemplateObject {
  readonly type = 'jinja2.utils.Cycler';
  position = 0;

  constructor(readonly items: readonly Item[]) {
    super();
  }

  override attribute(name: string): Item | undefined {
    if (name === 'items') return tuple(this.items);
    if (name === 'pos') return this.position;
    return name === 'current' ? this.items[this.position] : methodOf(CYCLER_METHODS, this, name);
  }
}

const cyclerMethod = builtinsOf<Cycler>();

const CYCLER_METHODS: BuiltinTable<Cycler> = {
  next: cyclerMethod({}, (cycler) => {
    const current = cycler.items[cycler.position] as Item;
    cycler.position = (cycler.position + 1) % cycler.items.length;
    return current;
  }),
  reset: cyclerMethod({}, (cycler) => {
    cycler.position = 0;
    return null;
  }),
};

const global = builtinsOf<null>();
const ANY = { '*': [], '**': null };

const FUNCTIONS: BuiltinTable<null> = {
  dict: global(ANY, (_, args) => update(new Map(), args)),
  odict: global(ANY, (_, args) => update(new OrderedMapping(), args)),
  namespace: global(ANY, (_, args) => new Namespace(update(new Map(), args))),
  range: global({ start: REQUIRED, '*': [] }, (_, { start, '*': rest }) => {
    if (rest.length > 2) fail(`range expected at most 3 arguments, got ${rest.length + 1}`);
    const bounds = (rest.length === 0 ? [0, start] : [start, ...rest]).map(indexOf);
    if (!bounds.every(Number.isSafeInteger)) fail('range() takes only integers below 2 ** 53');
    const step = bounds[2] ?? 1;
    const range = new Range(bounds[0] as number, bounds[1] as number, step || fail('range() arg 3 must not be zero'));
    checkItemCount(range.size());
    return range;
  }),
  cycler: global({ '*': [] }, (_, { '*': items }) =>
    items.length > 0 ? new Cycler(items) : fail('at least one item has to be provided'),
  ),
  joiner: global({ sep: ', ' }, (_, { sep }) => {
    let calls = 0;
    return new BoundBuiltin(
      'joiner',
      global({}, () => (calls++ === 0 ? '' : sep)),
      null,
    );
  }),
  lipsum: global({ n: 5, html: true, min: 20, max: 100 }, (_, { n, html, min, max }) =>
    loremIpsum(indexOf(n), truth(html), indexOf(min), indexOf(max)),
  ),
  ifelse: global({ '*': [] }, (_, { '*': args }) => {
    if (args.length % 2 === 0) fail('The ifelse function must receive an odd number of arguments.');
    const at = args.findIndex((item, index) => index % 2 === 0 && (index === args.length - 1 || truth(item)));
    return args[Math.min(at + 1, args.length - 1)] as Item;
  }),
  raise: global({ msg: REQUIRED }, (_, { msg }) => fail(textOf(msg))),
  show_full_context: global({}, (_, __, frame) => {
    const visible = [...frame.topVariables()];
    return new Map(visible.filter(([, item]) => !(item instanceof TemplateObject)));
  }),
};

const fromkeys: Builtin<null> = {
  parameters: { iterable: REQUIRED, value: null },
  run: (_, args, frame) => (DICT_METHODS.fromkeys as Builtin<Dict>).run(new Map(), args, frame),
};

export const GLOBALS = new Map<string, Item>(
  Object.entries(FUNCTIONS).map(([name, definition]) => [
    name,
    new BoundBuiltin(name, definition, null, name === 'dict' || name === 'odict' ? { fromkeys } : {}),
  ]),
);
