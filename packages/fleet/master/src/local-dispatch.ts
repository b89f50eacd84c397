import type { Credentials, LocalRequestName } from '@saltern/client';
import { silentLog } from '@saltern/config';
import { isMapping, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { Authenticator } from './access/authenticator.ts';
import { EVENT_HANDLERS } from './access/event-handlers.ts';
import { LOGIN_HANDLERS } from './access/login-handlers.ts';
import { notAllowed, type Principal, unknownCaller } from './access/principal.ts';
import { AUDIT_HANDLERS } from './audit/handlers.ts';
import { noteFailedLogin, noteRequest, rememberName, requestAttempt } from './audit/local-requests.ts';
import { FIGURE_HANDLERS } from './figures.ts';
import type { Answer } from './local-answer.ts';
import type { Exchange, Handlers } from './local-exchange.ts';
import { WORK_HANDLERS } from './local-handlers.ts';
import type { MasterParts, Parts } from './parts.ts';

const HANDLERS: Handlers = {
  ...WORK_HANDLERS,
  ...LOGIN_HANDLERS,
  ...EVENT_HANDLERS,
  ...FIGURE_HANDLERS,
  ...AUDIT_HANDLERS,
};

const name = z.string().max(256);
const address = name.optional();
const origin = { address, admitted: z.map(z.string(), z.boolean()).optional() };

const credentialsSchema: z.ZodType<Credentials> = z.preprocess(
  (input) => (isMapping(input) ? Object.fromEntries(input) : input),
  z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('password'), eauth: name, username: name, password: z.string().max(4096), ...origin }),
    z.object({ kind: z.literal('signOn'), eauth: name, reply: z.string().max(16_384), secret: name, ...origin }),
    z.object({ kind: z.literal('token'), token: name, address }),
    z.object({ kind: z.literal('local'), username: name, key: z.string().max(65_536) }),
    z.object({ kind: z.literal('none'), address }),
  ]),
);

/** Whoever can open the private socket is the master's own user. They and the API are believed about a caller's address. */
export async function principalOf(
  parts: Parts<'audit' | 'settings'>,
  authenticator: Authenticator,
  shown: Value,
  socket: 'private' | 'api' | 'shared',
): Promise<Principal> {
  if (shown === null && socket === 'private') return { kind: 'owner' };
  const { data } = credentialsSchema.safeParse(shown);
  const credentials = data && socket === 'shared' ? { ...data, address: undefined } : data;
  try {
    if (!credentials) throw unknownCaller();
    const principal = await authenticator.identify(credentials);
    rememberName(principal);
    return principal;
  } catch (error) {
    // Credentials that are too long still come from somewhere.
    const from = socket !== 'shared' && isMapping(shown) ? address.safeParse(shown.get('address')).data : undefined;
    noteFailedLogin(parts, error, credentials ?? { kind: 'none', address: from });
    throw error;
  }
}

/** `batchWaitSeconds` is what users write as `batch_wait` or `--batch-wait`. */
const usersNameOf = (field: string): string =>
  field.replace(/Seconds$/, '').replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);

function parsedBy(schema: z.ZodType, body: Value): unknown {
  const { data, error } = schema.safeParse(body);
  if (!error) return data;
  const faults = error.issues.map(({ path, message }) => `${usersNameOf(String(path.at(-1)))}: ${message}`);
  throw new UserError(`The master cannot take this request. ${faults.join('; ')}`);
}

/** The one way to a handler. */
export async function dispatch(request: Value | undefined, body: Value, exchange: Exchange<never>): Promise<void> {
  if (typeof request !== 'string' || !Object.hasOwn(HANDLERS, request)) {
    throw new UserError('The master does not know this request', { hint: 'Restart it if Saltern was upgraded.' });
  }
  const { openTo, schema, handle } = HANDLERS[request as LocalRequestName];
  const { principal, parts } = exchange;
  let asked: unknown;
  try {
    if (principal.kind === 'nobody' && openTo !== 'anybody') throw unknownCaller();
    if (principal.kind === 'user' && openTo === 'owner')
      throw notAllowed(principal.login.user, "do this, which is for the master's own user");
    asked = parsedBy(schema, body);
    // What was just changed through another master must show. A job's submission waits for that by itself.
    if (Object.hasOwn(WORK_HANDLERS, request) && request !== 'submit') await parts.cluster.catchUp();
    await handle(asked as never, exchange as Exchange<unknown>);
    noteRequest(parts, request, asked, principal);
  } catch (error) {
    // A stream of events ends in this way with its login.
    if (!(request === 'events' && asked))
      parts.audit.noteRefusal(error, () => requestAttempt(request, asked, principal));
    throw error;
  }
}

/** For a command that has opened the store itself, and so is the master's own user. */
export function answerLocally(parts: MasterParts, request: string, body: Value, answer: Answer): Promise<void> {
  const authenticator = new Authenticator({ ...parts, log: silentLog });
  return dispatch(request, body, { parts, authenticator, principal: { kind: 'owner' }, answer });
}
