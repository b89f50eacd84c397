import { AccessError, MasterDownError, MasterFaultError, UnavailableError } from '@saltern/client';
import type { Logger } from '@saltern/config';
import { describeError, UserError } from '@saltern/values';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { answer } from './formats.ts';
import { HttpError } from './http-error.ts';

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
