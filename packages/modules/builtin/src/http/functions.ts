import { arg, type Context, defineFunction } from '@saltern/kit';
import type { LooseRecord } from '@saltern/values';
import * as z from 'zod';
import { requestArgs, waitingArgs } from './arguments.ts';
import { type Answer, queryUntil } from './query.ts';

const url = arg.text.describe('An http or https URL.');

const reportArgs = {
  status: arg.flag.default(false).describe('Also give the status.'),
  text: arg.flag.default(false).describe('Also give the body as `text`.'),
  test: arg.flag.default(false).describe('Send nothing, unless to `test_url`.'),
  test_url: arg.text.optional().describe('The URL to use with `test`.'),
};

export function report(answer: Answer, wanted: { readonly status: boolean; readonly text: boolean }): LooseRecord {
  const { status, body: text, bytes: body = text, headers, dict, error } = answer;
  const showsStatus = wanted.status || (error !== undefined && status !== 0);
  return { body, status: showsStatus ? status : undefined, headers, dict, text: wanted.text ? body : undefined, error };
}

const queryArgs = z.object({ url, ...requestArgs, ...reportArgs });

async function send(args: z.output<typeof queryArgs>, context: Context): Promise<LooseRecord> {
  const chosen = args.test ? args.test_url : args.url;
  if (chosen === undefined) return {};
  const answer = await queryUntil(chosen, args, context, ({ error }) => error === undefined);
  return { ...report(answer, args), test: args.test || undefined };
}

export const functions = {
  query: defineFunction({
    doc: `Sends an HTTP request and gives the \`body\`, or an \`error\`. Redirects are followed, and TLS is verified.

It follows at most 10 redirects, and takes a body of up to 100 MiB. Neither a login nor a header of your own is sent on to another server after a redirect. XML is not decoded.`,
    examples: ["salt '*' http.query http://localhost/health status=True"],
    args: queryArgs,
    run: send,
  }),
  wait_for_successful_query: defineFunction({
    doc: 'As `http.query`, but tries again until there is no error or the time is up.',
    examples: ['salt web1 http.wait_for_successful_query http://localhost/health wait_for=60'],
    args: z.object({ url, ...waitingArgs, ...requestArgs, ...reportArgs }),
    run: send,
  }),
};
