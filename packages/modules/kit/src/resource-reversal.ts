import {
  type ApplyContext,
  CannotUndo,
  converge,
  type InspectContext,
  type Reversal,
  type StateDefinition,
  settled,
} from '@saltern/engine';
import { equals, type Loose, toPlain, toValue, UserError } from '@saltern/values';
import type * as z from 'zod';
import { type Steps, stepsIn } from './steps.ts';

type Args = Record<string, unknown>;
type Shape = z.core.$ZodShape;

interface Reversible {
  readonly noun: string;
  readonly attributes?: Shape;
  readonly options?: Shape;
  readonly removalOptions?: Shape;
  readonly holdsData?: boolean;
  readonly volatile?: readonly string[];
  stated?(found: Args): Args;
  beyondUndo?(args: Args, found: Args, isRemoval: boolean): string | undefined;
  takeBack?(args: Args, before: Args, now: Args, source: unknown): Steps;
}

/** `stated` is what `present` would be given to make it so, and `found` is all that tells whether it is. */
type Standing = { readonly stated: Args; readonly found: Args } | null;

export type Seen = { readonly found?: Args; readonly source: unknown };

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
  isRemoval: boolean,
  states: () => { readonly present: StateDefinition; readonly absent: StateDefinition },
): Reversal<Args, Seen, Standing> {
  const { noun, attributes = {}, options, removalOptions, holdsData, volatile = [], beyondUndo, takeBack } = resource;

  /** A server that cannot be asked must not pass for one that lacks it. */
  async function find(args: Args, context: InspectContext): Promise<Args | undefined> {
    const { absent } = states();
    const seen = (await absent.inspect(args, context)) as Seen;
    const unmet = seen.found === undefined ? absent.plan(args, seen).unmet : undefined;
    if (unmet !== undefined) throw new UserError(unmet);
    return seen.found;
  }

  function obstacle(args: Args, { found }: Seen): string | undefined {
    const subject = `${noun} ${args.name}`;
    if (holdsData && isRemoval) return `what ${subject} held is gone`;
    if (holdsData && !found) return `${subject} may hold data by then, which force=True removes with it`;
    return found && beyondUndo?.(args, found, isRemoval);
  }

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
    obstacle: holdsData || beyondUndo ? obstacle : undefined,
    async restore(args, { before }, context) {
      const subject = `${noun} ${args.name}`;
      const isBack = async (): Promise<boolean> =>
        equals(toValue((await read(args, context)) as Loose), toValue(before as Loose));
      const lost = before && beyondUndo?.(args, before.found, isRemoval);
      if (!lost && (await isBack())) return;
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
      if (before !== null && takeBack) {
        const plan = (_: Args, { found, source }: Seen) => ({
          ...settled(''),
          steps: found ? stepsIn(takeBack(args, before.found, found, source)) : [],
        });
        await ensure({ ...present, plan, conclude: undefined }, args, context);
      }
      if (lost) throw new CannotUndo(lost);
      if (!(await isBack())) throw new CannotUndo(`${subject} could not be made quite as it was`);
    },
  };
}
