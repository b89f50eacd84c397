import {
  type Applied,
  arg,
  argsInOrder,
  defineState,
  type Plan,
  refused,
  type Step,
  withoutPassword,
} from '@saltern/kit';
import { compileRegex } from '@saltern/text';
import * as z from 'zod';
import { requestArgs, waitingArgs } from './arguments.ts';
import { report } from './functions.ts';
import { type Answer, queryUntil } from './query.ts';

const queryArgs = z.object({
  name: arg.text.describe('An http or https URL.'),
  match: arg.text.optional().describe('What the body must contain.'),
  match_type: z
    .enum(['string', 'pcre'], 'must be string or pcre')
    .default('string')
    .describe('`pcre` for a regular expression.'),
  status: arg.list(arg.text).optional().describe('The status that the response must have, or a list of them.'),
  status_type: z
    .enum(['string', 'pcre', 'list'], 'must be string, pcre or list')
    .default('string')
    .describe('`pcre` for a regular expression.'),
  wait_for: arg.number.default(0).describe('The seconds to keep trying.'),
  ...requestArgs,
  test_url: arg.ignored(),
  request_interval: waitingArgs.request_interval,
});

type QueryArgs = z.output<typeof queryArgs>;

const finding = (what: string, found: boolean) => ({ found, comment: `${what} was ${found ? '' : 'not '}found.` });

const contains = (pattern: string, text: string): boolean => compileRegex(pattern).search(text) !== undefined;

function findMatch(match: string, type: QueryArgs['match_type'], { body }: Answer) {
  if (type === 'pcre') return finding(`Match pattern "${match}"`, body !== undefined && contains(match, body));
  return finding(`Match text "${match}"`, body?.includes(match) ?? false);
}

function findStatus(statuses: readonly string[], type: QueryArgs['status_type'], answer: Answer) {
  const [first = '', status] = [statuses[0], String(answer.status)];
  if (type === 'pcre') return finding(`Status pattern "${first}"`, contains(first, status));
  if (statuses.includes(status)) return finding(`Status ${status}`, true);
  if (statuses.length === 1 && type !== 'list') return finding(`Status ${first}`, false);
  return { found: false, comment: `Statuses [${statuses.join(', ')}] were not found.` };
}

function judge(args: QueryArgs, answer: Answer): Applied {
  const findings = [
    ...(args.match === undefined ? [] : [findMatch(args.match, args.match_type, answer)]),
    ...(args.status === undefined ? [] : [findStatus(args.status, args.status_type, answer)]),
  ];
  return {
    failed: findings.some(({ found }) => !found),
    comment: findings.map(({ comment }) => comment).join(' '),
    fields: { data: report(answer, { status: true, text: true }) },
  };
}

const queryState = (doc: string, example: string, args: typeof queryArgs) =>
  defineState({
    doc,
    examples: [example],
    undoable: 'partly',
    args,
    inspect: () => undefined,
    plan(given): Plan<Step & { readonly given: QueryArgs }> {
      if (given.match === undefined && given.status === undefined) {
        return refused(' Either match text (match) or a status code (status) is required.');
      }
      const would = `A request would be sent to ${withoutPassword(given.name)} (TEST MODE)`;
      const onlyAsks = ['GET', 'HEAD'].includes(given.method.toUpperCase());
      return { steps: [{ given, touches: onlyAsks ? [] : undefined }], would, did: '' };
    },
    apply: async ({ given }, context) =>
      judge(given, await queryUntil(given.name, given, context, (answer) => !judge(given, answer).failed)),
  });

export const states = {
  query: queryState(
    'Sends an HTTP request, and fails unless its body and status are as given. A preview sends nothing.',
    'http://localhost/health:\n  http.query:\n    - status: 200',
    queryArgs,
  ),
  wait_for_successful_query: queryState(
    'As `http.query`, but tries again until the response is as given or the time is up.',
    'http://localhost/health:\n  http.wait_for_successful_query:\n    - status: 200\n    - wait_for: 60',
    argsInOrder('name wait_for', { ...queryArgs.shape, wait_for: waitingArgs.wait_for }),
  ),
};
