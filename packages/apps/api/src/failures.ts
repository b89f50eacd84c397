import { AccessError, MasterDownError, MasterFaultError, UnavailableError } from '@saltern/client';
import type { Logger } from '@saltern/config';
import { describeError, UserError } from '@saltern/values';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { answer } from './formats.ts';
import { HttpError } from './http-error.ts';

/** Why a request fails with each status. */
export const STATUSES = {
  400: 'A body that cannot be read, a missing or wrong key, an unknown or disabled client, an unknown runner, or wrong arguments for one.',
  401: 'With the `kind` `authentication`, credentials are missing or bad. With `authorization`, the user may not do this.',
  403: 'The cookie came from a page of another origin, or the address is not in `authorized_ips`.',
  406: '`Content-Type` is not JSON, YAML or a form, or `Accept` is not JSON or YAML.',
  413: 'The body is beyond `max_request_body_size`, or four times that once its YAML aliases are written out.',
  429: 'Too many wrong passwords, with `Retry-After`; or too many streams or jobs. A user can have 5,000 jobs under way.',
  503: 'The master is not running, or cannot reach its store or directory. A request that waits for a job gives it two minutes to come back.',
};

function statusOf(error: Error): number {
  if (error instanceof HttpError) return error.status;
  if (error instanceof AccessError) return error.refusal === 'throttled' ? 429 : 401;
  if (error instanceof MasterDownError || error instanceof UnavailableError) return 503;
  if (error instanceof MasterFaultError) return 500;
  if (error instanceof UserError) return 400;
  const { statusCode = 500 } = error as FastifyError;
  // Salt's status for a body of an unknown type.
  return statusCode === 415 ? 406 : statusCode;
}

function messageOf(error: Error, status: number, maxBodyBytes: number): string {
  if (status === 413 && !(error instanceof UserError))
    return `The body is larger than the ${maxBodyBytes} bytes that this route takes`;
  if (status === 406 && !(error instanceof UserError)) return 'Content type not supported. Send JSON, YAML or a form.';
  // Its own message names a path on the master, and the caller may be a stranger.
  if (error instanceof MasterDownError && !error.wasReached) return 'The master is not running.';
  if (error instanceof UserError) return describeError(error);
  return status < 500 ? error.message : 'An unexpected error occurred';
}

/** Every failure is `{status, return}`, in the format that was asked for. */
export const failureHandler =
  (log: Logger) =>
  (error: Error, request: FastifyRequest, reply: FastifyReply): FastifyReply => {
    const status = statusOf(error);
    if (status === 503) log.warn(describeError(error));
    else if (status === 500 && !request.socket.destroyed) log.error(describeError(error));
    if (status === 401) reply.header('WWW-Authenticate', 'Session');
    const wait = status === 429 ? /in (\d+) seconds/.exec(error.message)?.[1] : undefined;
    if (wait) reply.header('Retry-After', wait);
    const kind = error instanceof AccessError ? error.refusal : undefined;
    return answer(reply.code(status), {
      status,
      return: messageOf(error, status, request.routeOptions.bodyLimit),
      kind,
    });
  };
