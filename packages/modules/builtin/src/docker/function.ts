import { arg, defineFunction, type FunctionDefinition } from '@saltern/kit';
import { type Loose, toPlain } from '@saltern/values';
import * as z from 'zod';
import { type Engine, engineOf } from './engine.ts';

/** A function that works with the engine. */
export const dockerFunction = <Shape extends z.core.$ZodShape>(
  doc: string,
  shape: Shape,
  run: (engine: Engine, args: z.output<z.ZodObject<Shape>>) => Promise<unknown>,
  more: Pick<FunctionDefinition, 'examples' | 'rest'> = {},
): FunctionDefinition =>
  defineFunction({
    doc,
    args: z.object(shape),
    run: async (args, context) => (await run(await engineOf(context), args)) as Loose,
    ...more,
  });

/** The engine wants a list of texts for each filter. */
export const filtersArg = arg.mapping
  .transform((filters) => {
    const plain = Object.entries(toPlain(filters) as object);
    return JSON.stringify(Object.fromEntries(plain.map(([key, value]) => [key, [value].flat().map(String)])));
  })
  .meta({ type: 'mapping' })
  .optional()
  .describe("The engine's filters, such as `{label: shop}`.");

export const flag = (doc: string) => arg.flag.default(false).describe(doc);

/** Arguments that steer Salt's use of its Python client. */
export const clientArgs = {
  skip_translate: arg.ignored(false, '', []),
  ignore_collisions: flag('Where an argument and its other name are both given, use the first.'),
  validate_ip_addrs: arg.ignored(true, false),
  client_timeout: arg.seconds.optional().describe('Has no effect: a pull or a build may take a day.'),
};
