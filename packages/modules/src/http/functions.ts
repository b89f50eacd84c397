import type { LooseRecord } from '@saltern/data';
import { arg, defineFunction } from '@saltern/engine';
import * as z from 'zod';
import { type Answer, keepTrying, query, requestArgs, waitingArgs } from './query.ts';

const url = arg.text.describe('An http or https URL.');

const reportArgs = {
  status: arg.flag.default(false).describe('Also give the status.'),
  text: arg.flag.default(false).describe('Also give the body as `text`.'),
};

export function report(answer: Answer, wanted: { readonly status: boolean; readonly text: boolean }): LooseRecord {
  const { status, body, headers, dict, error } = answer;
  const showsStatus = wanted.status || (error !== undefined && status !== 0);
  return { body, status: showsStatus ? status : undefined, headers, dict, text: wanted.text ? body : undefined, error };
}

export const functions = {
  query: defineFunction({
    doc: 'Sends an HTTP request and gives the `body`, or an `error`. Redirects are followed, and TLS is verified.',
    args: z.object({ url, ...requestArgs, ...reportArgs }),
    run: async (args, context) => report(await query(args.url, args, context), args),
  }),
  wait_for_successful_query: defineFunction({
    doc: 'As `http.query`, but tries again until there is no error or the time is up.',
    args: z.object({ url, ...waitingArgs, ...requestArgs, ...reportArgs }),
    async run(args, context) {
      const attempt = (): Promise<Answer> => query(args.url, args, context);
      return report(await keepTrying(args, attempt, ({ error }) => error === undefined), args);
    },
  }),
};
