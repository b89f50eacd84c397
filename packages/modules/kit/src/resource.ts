import { arg, argsInOrder } from '@saltern/arguments';
import {
  type Applied,
  defineState,
  type InspectContext,
  type Plan,
  REDACTED,
  type Reversal,
  refused,
  type StateDefinition,
  type Step,
  settled,
  type Transcript,
} from '@saltern/engine';
import { equals, type Loose, type LooseRecord, repr, toValue } from '@saltern/values';
import * as z from 'zod';
import { resourceReversal, type Seen } from './resource-reversal.ts';
import { planned, type Steps, stepsIn, type Wording } from './steps.ts';

type Shape = z.core.$ZodShape;
type Values<S extends Shape> = { readonly [Name in keyof S]: z.output<S[Name]> };
type Names<S> = keyof S & string;
type Nothing = Record<never, never>;

/** What `from` gave. Plans never see the context. */
type Given<Source> = Source extends InspectContext ? undefined : Source;

/**
 * Something that is there or not, and has attributes. `read` gives those as the arguments would state them, so that
 * `present` with what was found puts the resource back as it was.
 */
interface ResourceDefinition<
  Identity extends Shape,
  Attributes extends Shape,
  Options extends Shape,
  Removal extends Shape,
  Source,
  Found,
> {
  /** With a capital, for comments and docs: `Database`. */
  readonly noun: string;
  readonly docs?: { readonly present?: string; readonly absent?: string };
  /** SLS texts. Each goes to the state that it uses. */
  readonly examples?: readonly string[];
  /** The arguments of both states, which say which one is meant. Without it, there is only `name`. */
  readonly identity?: Identity;
  /** What is compared with what `read` finds. One that is not given and has no default is left as it is. */
  readonly attributes?: Attributes;
  /** Further arguments of `present`, which only say how to do things. */
  readonly options?: Options;
  /** Further arguments of `absent`. */
  readonly removalOptions?: Removal;
  /** The first arguments of each state, where Salt's order is not that of the declarations. */
  readonly order?: { readonly present?: string; readonly absent?: string };
  /** Attributes that are set at creation. A later difference fails the state. */
  readonly fixed?: readonly Names<Attributes>[];
  /** Attributes whose values are never reported. */
  readonly confidential?: readonly Names<Attributes>[];
  /** Removing it loses data, as with a database, so an undo does that only with `force=True`. */
  readonly holdsData?: boolean;
  /** For an undo: the attributes that would make it as it was found, where `read` does not give them by their names. */
  stated?(found: Found): Partial<Values<Attributes>>;
  /** What `read` gives that an undo cannot bring back and need not, such as an id. All else must read as it did. */
  readonly volatile?: readonly (keyof Found & string)[];
  /** For an undo: why a change to what was found cannot be taken back, as when the old password cannot be read. */
  beyondUndo?(
    args: Values<Identity> & Partial<Values<Attributes & Options>>,
    found: Found,
    isRemoval: boolean,
  ): string | undefined;
  /** For an undo: the steps for what `present` leaves alone, such as a group too many. In `before`, maps are records. */
  takeBack?(identity: Values<Identity>, before: Found, now: Found, source: Given<Source>): Steps;
  /** In place of the undo by its two states. False, if its steps change only files, and name them. */
  readonly reversal?: Reversal<NoInfer<Values<Identity>>> | false;
  /** What the resource is kept in, such as a file. `read` gets it in place of the context, and the steps get it too. */
  from?(args: Values<Identity> & Partial<Values<Attributes>>, context: InspectContext): Source | Promise<Source>;
  /** Gives the attributes as they are now, or `undefined` if the resource is not there. */
  read(identity: Values<Identity>, source: Source): Found | undefined | Promise<Found | undefined>;
  /** For attributes that can be right without being equal: a test for each, or one for all. */
  readonly matches?:
    | Test<Values<Identity & Attributes & Options>, Found, Source>
    | { readonly [Name in Names<Attributes>]?: Test<Values<Identity & Attributes & Options>, Found, Source> };
  /** The steps that create it. `false` and `undefined` among steps are skipped. */
  create(wanted: Values<Identity & Attributes & Options>, source: Given<Source>): Steps;
  /** The steps for each attribute that differs, or for all at once. Without it, `create` is used again. */
  readonly update?:
    | Update<Values<Identity & Attributes & Options>, Found, Names<Attributes>, Source>
    | { readonly [Name in Names<Attributes>]?: Update<Values<Identity & Attributes & Options>, Found, Name, Source> };
  /** The steps that remove it. No steps mean that what was found is something else, and stays. */
  remove(unwanted: Values<Identity & Removal>, found: Found, source: Given<Source>): Steps;
  /** Does the steps that are the module's own data, such as a statement or a request. */
  apply?: StateDefinition['apply'];
  /** Salt's own comments and changes, for a state that Salt has. `updated` falls back on `created`. */
  readonly wording?: {
    kept?(wanted: Values<Identity & Attributes & Options>, found: Found): string | Wording;
    created?(wanted: Values<Identity & Attributes & Options>, source: Given<Source>): Wording;
    updated?(
      wanted: Values<Identity & Attributes & Options>,
      difference: Difference<Found, Names<Attributes>>,
    ): Wording;
    removed?(unwanted: Values<Identity & Removal>, found: Found): Wording;
    /** A `fixed` attribute differs. */
    stuck?(wanted: Values<Identity & Attributes & Options>, difference: Difference<Found, Names<Attributes>>): string;
    missing?(unwanted: Values<Identity & Removal>, source: Given<Source>): string | Wording;
  };
  /** As a state's `conclude`, for comments and changes that only the outcome can tell. */
  readonly conclude?: {
    readonly present?: Conclusion<Values<Identity & Attributes & Options>, Found>;
    readonly absent?: Conclusion<Values<Identity & Removal>, Found>;
  };
}

export interface Difference<Found, Name> {
  readonly found: Found;
  readonly differing: readonly Name[];
}

type Update<Wanted, Found, Name, Source> = (
  wanted: Wanted,
  difference: Difference<Found, Name>,
  source: Given<Source>,
) => Steps;

type Conclusion<Given, Found> = (
  args: Given,
  context: InspectContext,
  before: Found | undefined,
  said: Transcript,
) => Applied | Promise<Applied>;

type Test<Wanted, Found, Source> = (wanted: Wanted, found: Found, source: Given<Source>) => boolean;

type Args = Record<string, unknown>;
type AnyResource = ResourceDefinition<Shape, Shape, Shape, Shape, unknown, Args>;

const subjectOf = ({ noun }: AnyResource, { name }: Args): string => `${noun} ${name}`;

const unchanged = (words: string | Wording): Plan =>
  typeof words === 'string' ? settled(words) : { ...words, steps: [] };

function shown({ confidential }: AnyResource, values: Args, names: readonly string[]): LooseRecord {
  const given = names.filter((name) => values[name] !== undefined);
  return Object.fromEntries(
    given.map((name) => [name, confidential?.includes(name) ? REDACTED : (values[name] as Loose)]),
  );
}

const everyAttribute = (resource: AnyResource, values: Args): LooseRecord => ({
  name: values.name as Loose,
  ...shown(resource, values, Object.keys(resource.attributes ?? {})),
});

function planUpdate(resource: AnyResource, wanted: Args, found: Args, source: unknown): Plan<Step> {
  const { attributes = {}, matches, fixed, update, wording } = resource;
  const subject = subjectOf(resource, wanted);
  const isAllRight = typeof matches === 'function' && matches(wanted, found, source);
  const isRight = (name: string): boolean =>
    typeof matches === 'function'
      ? isAllRight
      : (matches?.[name]?.(wanted, found, source) ??
        equals(toValue(wanted[name] as Loose), toValue(found[name] as Loose)));
  const differing = Object.keys(attributes).filter((name) => wanted[name] !== undefined && !isRight(name));
  if (differing.length === 0) return unchanged(wording?.kept?.(wanted, found) ?? `${subject} is already present`);
  const stuck = differing.find((name) => fixed?.includes(name));
  if (stuck !== undefined) {
    const now = repr(toValue(shown(resource, found, [stuck])[stuck]));
    const words = `${subject} has the ${stuck} ${now}, which can only be set when it is created`;
    return refused(wording?.stuck?.(wanted, { found, differing }) ?? words);
  }

  const stepsFor = (names: string[]): Steps => {
    const own = typeof update === 'function' ? update : update?.[names[0] as string];
    return own ? own(wanted, { found, differing: names }, source) : resource.create(wanted, source);
  };
  const groups = typeof update === 'object' ? differing.map((name) => [name]) : [differing];
  const salts = wording?.updated?.(wanted, { found, differing }) ?? wording?.created?.(wanted, source);
  if (salts) return planned(groups.flatMap(stepsFor), salts);
  // Each attribute is reported as soon as it is set, so that a later failure does not hide it.
  const steps = groups.flatMap((names) => [
    ...stepsIn(stepsFor(names)),
    { changes: { old: shown(resource, found, names), new: shown(resource, wanted, names) } },
  ]);
  return { steps, would: `${subject} is set to be updated`, did: `${subject} has been updated` };
}

function planPresent(resource: AnyResource, wanted: Args, { found, source }: Seen): Plan<Step> {
  if (found !== undefined) return planUpdate(resource, wanted, found, source);
  const subject = subjectOf(resource, wanted);
  return planned(
    resource.create(wanted, source),
    resource.wording?.created?.(wanted, source) ?? {
      would: `${subject} is set to be created`,
      did: `${subject} has been created`,
      changes: { old: null, new: everyAttribute(resource, wanted) },
    },
  );
}

function planAbsent(resource: AnyResource, unwanted: Args, { found, source }: Seen): Plan<Step> {
  const subject = subjectOf(resource, unwanted);
  const steps = found === undefined ? [] : stepsIn(resource.remove(unwanted, found, source));
  if (found === undefined || steps.length === 0)
    return unchanged(resource.wording?.missing?.(unwanted, source) ?? `${subject} is already absent`);
  return planned(
    steps,
    resource.wording?.removed?.(unwanted, found) ?? {
      would: `${subject} is set to be removed`,
      did: `${subject} has been removed`,
      changes: { old: everyAttribute(resource, { ...found, name: unwanted.name }), new: null },
    },
  );
}

/** The states `present` and `absent` of a resource, with their comparison, changes, comments and previews. */
export function defineResource<
  Identity extends Shape & { name: z.ZodType } = { name: z.ZodType<string> },
  Attributes extends Shape = Nothing,
  Options extends Shape = Nothing,
  Removal extends Shape = Nothing,
  Source = InspectContext,
  Found extends object = Partial<Values<Attributes>>,
>(
  definition: ResourceDefinition<Identity, Attributes, Options, Removal, Source, Found>,
): { present: StateDefinition; absent: StateDefinition } {
  const resource = definition as unknown as AnyResource;
  const { attributes, options, removalOptions, docs, order, apply, conclude, examples = [] } = resource;
  const noun = resource.noun.replace(/^[A-Z](?![A-Z])/, (first) => first.toLowerCase());
  const identity = resource.identity ?? { name: arg.text.describe(`The name of the ${noun}.`) };

  async function inspect(args: Args, context: InspectContext): Promise<Seen> {
    const source = await resource.from?.(args, context);
    return { source, found: await resource.read(args, resource.from ? source : context) };
  }

  const argsOf = (first: string | undefined, shape: Shape) => (first ? argsInOrder(first, shape) : z.object(shape));
  const isRemoval = (example: string): boolean => /\.\w*(absent|removed?)\b/.test(example);
  const undoing = (removes: boolean): Pick<StateDefinition, 'reversal' | 'undoable'> =>
    resource.reversal === false
      ? { undoable: 'yes' }
      : {
          reversal: resource.reversal ?? resourceReversal(resource, removes, () => states),
          undoable: removes && resource.holdsData ? 'no' : undefined,
        };
  const states: { present: StateDefinition; absent: StateDefinition } = {
    present: defineState({
      doc: docs?.present ?? `Ensures that the ${noun} exists, with the attributes that are given.`,
      examples: examples.filter((example) => !isRemoval(example)),
      args: argsOf(order?.present, { ...identity, ...attributes, ...options }),
      inspect,
      plan: (wanted, seen) => planPresent(resource, wanted, seen),
      ...undoing(false),
      apply,
      conclude: (args, context, { found }, said) => conclude?.present?.(args, context, found, said) ?? {},
    }),
    absent: defineState({
      doc: docs?.absent ?? `Ensures that the ${noun} does not exist.`,
      examples: examples.filter(isRemoval),
      args: argsOf(order?.absent, { ...identity, ...removalOptions }),
      inspect,
      plan: (unwanted, seen) => planAbsent(resource, unwanted, seen),
      ...undoing(true),
      apply,
      conclude: (args, context, { found }, said) => conclude?.absent?.(args, context, found, said) ?? {},
    }),
  };
  return states;
}
