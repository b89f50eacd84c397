import {
  type Call,
  type CallArguments,
  parseCall,
  parseFunctionArguments,
  returnerNames,
  returnerOptionsOf,
  rolloutArguments,
  rolloutOptionsFrom,
  splitArguments,
} from '@saltern/jobs';
import { arg } from '@saltern/kit';
import type { Mapping, Value } from '@saltern/values';
import * as z from 'zod';
import type { FleetJob } from './master.ts';

/** Whom a job goes to and how it is spread over them, under the names of the `salt` command's flags. */
export const jobArguments = {
  tgt: z
    .union([arg.text, z.array(arg.text)], 'must be a target')
    .meta({ type: 'target' })
    .describe('The minions.'),
  tgt_type: arg.text.optional().describe('How the target is read: `glob`, `list`, `grain`, `compound` and so on.'),
  expr_form: arg.text.optional().describe('The old name of `tgt_type`.'),
  delimiter: arg.text.optional().describe('What separates the keys of a grain or pillar target.'),
  ret: arg.list(arg.text).optional().describe('The returners that each minion hands its result to.'),
  ret_config: arg.text.optional().describe('The name of another set of settings for the returners.'),
  ret_kwargs: arg.mapping.optional().describe('Settings of the returners for this job alone.'),
  ...rolloutArguments(),
  ssh: arg.unsupported('Saltern reaches minions only over its bus', false),
};

type JobArguments = z.output<z.ZodObject<typeof jobArguments>>;

/** As in Salt, a word `name=value` among the positional arguments is a keyword. Other words stay as they are. */
export function argumentsOf(fun: string, positional: readonly Value[], keywords: Mapping): CallArguments {
  const { args: words, kwargs } = splitArguments(positional);
  const args = words.filter((word) => {
    const named = typeof word === 'string' ? parseFunctionArguments(fun, [word]).kwargs : new Map();
    for (const [name, value] of named) kwargs.set(name, value);
    return named.size === 0;
  });
  return { args, kwargs: new Map([...kwargs, ...keywords]) };
}

export function jobOf(given: JobArguments, call: Call, step?: string): FleetJob {
  return {
    step,
    target: given.tgt,
    targetType: given.tgt_type ?? given.expr_form ?? 'glob',
    delimiter: given.delimiter,
    calls: [call],
    returners: returnerNames(given.ret),
    returnerOptions: returnerOptionsOf(given.ret_config, given.ret_kwargs),
    ...rolloutOptionsFrom(given, given.health_check === undefined ? undefined : parseCall(given.health_check)),
  };
}
