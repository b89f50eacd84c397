import {
  type ApplyContext,
  CannotUndo,
  converge,
  type InspectContext,
  type Reversal,
  type StateDefinition,
} from '@saltern/engine';
import { equals, type Loose, toPlain, toValue, UserError } from '@saltern/values';
import type * as z from 'zod';

type Args = Record<string, unknown>;
type Shape = z.core.$ZodShape;

export interface Reversible {
  readonly noun: string;
  readonly attributes?: Shape;
  readonly options?: Shape;
  readonly removalOptions?: Shape;
  readonly holdsData?: boolean;
  readonly volatile?: readonly string[];
  stated?(found: Args): Args;
}

/** `stated` is what `present` would be given to make it so, and `found` is all that tells whether it is. */
type Standing = { readonly stated: Args; readonly found: Args } | null;

const plain = (data: unknown) => toPlain(toValue(data as Loose));

/** Each argument as given where it is, and else with its default. */
function filled(shape: Shape = {}, given: (name: string) => unknown = () => undefined): Args {
  const parsed = (schema: z.core.$ZodType, value: unknown): unknown => {
    const result = (schema as z.ZodType).safeParse(
      value === undefined || value === null ? undefined : toValue(value as Loose),
    );
    return result.success ? result.data : (value ?? undefined);
  };
  return Object.fromEntries(Object.entries(shape).map(([name, schema]) => [name, parsed(schema, given(name))]));
}

/** Takes a resource back with its own two states, and then makes sure that it reads as it did. */
export function resourceReversal(
  resource: Reversible,
  find: (args: Args, context: InspectContext) => Promise<Args | undefined>,
  states: () => { readonly present: StateDefinition; readonly absent: StateDefinition },
): Reversal<Args, { readonly found?: Args }, Standing> {
  const { noun, attributes = {}, options, removalOptions, holdsData, volatile = [] } = resource;

  async function read(args: Args, context: InspectContext): Promise<Standing> {
    const found = await find(args, context);
    if (found === undefined) return null;
    const lasting = Object.fromEntries(Object.entries(found).filter(([name]) => !volatile.includes(name)));
    const stated =
      resource.stated?.(found) ?? Object.fromEntries(Object.keys(attributes).map((name) => [name, found[name]]));
    return plain({ stated, found: lasting }) as Standing;
  }

  async function ensure(state: StateDefinition, args: Args, context: ApplyContext): Promise<void> {
    const { result, comment, warnings = [] } = await converge(state, args, context, false);
    if (result === false) throw new UserError([comment, ...warnings].join('\n'));
  }

  return {
    read,
    async restore(args, { before }, context) {
      const subject = `${noun} ${args.name}`;
      const isBack = async (): Promise<boolean> =>
        equals(toValue((await read(args, context)) as Loose), toValue(before as Loose));
      if (await isBack()) return;
      if (holdsData && before !== null && (await find(args, context)) === undefined)
        throw new CannotUndo(`what ${subject} held is gone`);
      const { present, absent } = states();
      if (before === null) await ensure(absent, { ...filled(removalOptions), ...args }, context);
      else
        await ensure(
          present,
          { ...filled(options), ...args, ...filled(attributes, (name) => before.stated[name]) },
          context,
        );
      if (!(await isBack())) throw new CannotUndo(`${subject} could not be made quite as it was`);
    },
  };
}
