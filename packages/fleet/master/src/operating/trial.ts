import { createHash } from 'node:crypto';
import { parseArguments } from '@saltern/arguments';
import type { JobRequest, Targeting } from '@saltern/client';
import { parseCall, parseFunctionArguments, rolloutArguments, rolloutOptionsFrom } from '@saltern/jobs';
import type { TrialAnswer } from '@saltern/overview';
import { describeError, type Mapping, UserError } from '@saltern/values';
import * as z from 'zod';
import { assertPermitted } from '../jobs/permission.ts';
import { select } from '../jobs/selection.ts';
import type { Parts } from '../parts.ts';
import { namesOf } from './names.ts';
import type { Asker } from './rights.ts';

interface Typed {
  readonly fun?: string;
  readonly words: readonly string[];
  readonly options?: Mapping;
}

type Context = Asker & Parts<'data' | 'presence'>;

const optionsSchema = z.object(rolloutArguments());

async function admit(
  targeting: Targeting,
  fun: string,
  { words, options }: Typed,
  context: Context,
): Promise<JobRequest> {
  const given = parseArguments(optionsSchema, Object.fromEntries(options ?? [])) as z.output<typeof optionsSchema>;
  const job = {
    ...targeting,
    ...rolloutOptionsFrom(given, given.health_check === undefined ? undefined : parseCall(given.health_check)),
    calls: [{ fun, ...parseFunctionArguments(fun, words) }],
    compound: false,
    user: context.requester.user,
  };
  await assertPermitted(context.requester, job, await select(job, context), context);
  return job;
}

/** The steps with which a job begins, short of starting it. */
export async function trialOf(targeting: Targeting, typed: Typed, context: Context): Promise<TrialAnswer> {
  const { minions, missing, leftOut } = await context.matcher.search(targeting);
  const found = {
    matched: namesOf(minions),
    digest: createHash('sha256').update(minions.join('\0')).digest('base64'),
    down: minions.filter((minion) => !context.presence.isConnected(minion)).length,
    unknown: namesOf(missing),
    left_out: leftOut.length,
  };
  try {
    return typed.fun ? { ...found, subset: (await admit(targeting, typed.fun, typed, context)).subset } : found;
  } catch (error) {
    if (error instanceof UserError) return { ...found, refusal: describeError(error) };
    throw error;
  }
}
