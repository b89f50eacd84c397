import { isMapping, type Mapping, type Value } from '@saltern/values';
import * as z from 'zod';

/** msgpack has only mappings, so a message's own fields are taken out of one. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape) {
  const names = Object.keys(shape);
  function known(input: Mapping): Record<string, unknown> {
    const found: Record<string, unknown> = {};
    for (const name of names) if (input.has(name)) found[name] = input.get(name);
    return found;
  }
  return z.preprocess((input) => (isMapping(input) ? known(input) : input), z.object(shape));
}

export const value = z.custom<Value>((input) => input !== undefined);
export const mapping = z.custom<Mapping>(isMapping);
export const bytes = z.custom<Uint8Array>((input) => input instanceof Uint8Array);
export const jid = z.string().regex(/^\d{20}$/);
export const target = z.union([z.string(), z.array(z.string())]);

export const name = z.string().max(1024);
export const path = z.string().max(4096);
export const nothing = fields({});

export const call = fields({ fun: name, args: z.array(value), kwargs: mapping });

/** Those that the minion hands a job's result to. */
export const returners = z.array(name).max(32).optional();

/** `ret_config` and `ret_kwargs`, for those returners. */
export const returnerOptions = mapping
  .refine((given) => [...given.keys()].every((key) => key === 'ret_config' || key === 'ret_kwargs'))
  .optional();
