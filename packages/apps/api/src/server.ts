import { IncomingMessage } from 'node:http';
import type { SecureContextOptions } from 'node:tls';
import fastifyAccepts from '@fastify/accepts';
import fastifyCookie from '@fastify/cookie';
import fastifyHelmet, { type FastifyHelmetOptions } from '@fastify/helmet';
import fastifyWebsocket from '@fastify/websocket';
import { createLogger } from '@saltern/config';
import { repr, UserError } from '@saltern/values';
import fastify, { type FastifyReply, type FastifyServerOptions } from 'fastify';
import type * as z from 'zod';
import type { App, Site } from './app.ts';
import { addressOf, identifyCaller } from './callers.ts';
import { limitConnections } from './connections.ts';
import { failureHandler } from './failures.ts';
import { assertAcceptable, readBodies } from './formats.ts';
import { HttpError } from './http-error.ts';
import { reportRefusal } from './refusals.ts';
import { auditRoutes } from './routes/audit.ts';
import { commandRoutes } from './routes/commands.ts';
import { eventRoutes } from './routes/events.ts';
import { fileRoutes } from './routes/files.ts';
import { hookRoutes } from './routes/hook.ts';
import { loginRoutes } from './routes/login.ts';
import { monitoringRoutes } from './routes/monitoring.ts';
import { describeRoutes, openApiRoutes } from './routes/openapi.ts';
import { signOnRoutes } from './routes/sign-on.ts';
import { viewRoutes } from './routes/views.ts';

const WHOLE_REQUEST_MS = 60_000;
const [NONE, SELF] = [["'none'"], ["'self'"]];

const HEADERS: FastifyHelmetOptions = {
  contentSecurityPolicy: {
    useDefaults: false,
    directives: {
      ...{ defaultSrc: NONE, baseUri: NONE, formAction: NONE, frameAncestors: NONE },
      ...{ scriptSrc: SELF, styleSrc: SELF, imgSrc: SELF, connectSrc: SELF },
      requireTrustedTypesFor: ["'script'"],
    },
  },
  xFrameOptions: { action: 'deny' },
  // Under `no-referrer`, a browser would call the console's own requests those of a `null` origin.
  referrerPolicy: { policy: 'same-origin' },
  // It would bind every other port of the host too.
  strictTransportSecurity: false,
};

/** Java's client and `curl --http2` offer an upgrade with ordinary requests, whose bodies Node would then not read. */
class Request extends IncomingMessage {
  declare private offersUpgrade: boolean;

  get upgrade(): boolean {
    return this.offersUpgrade && this.headers.upgrade?.toLowerCase() === 'websocket';
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}

function validateByZod(app: App): void {
  app.setValidatorCompiler(({ schema }) => (input) => {
    const { data, error } = (schema as z.ZodType).safeParse(input, { reportInput: true });
    if (!error) return { value: data };
    const faults = error.issues.slice(0, 10).map(({ path, message, input: given }) => {
      const key = path.find((step) => typeof step === 'string');
      return `${key === undefined ? 'The body' : `'${key}'`} ${given === undefined ? 'is missing' : message}`;
    });
    return { error: new UserError([...new Set(faults)].join('; ')) };
  });
  // The schemas of answers are for the OpenAPI document. Values are written by `answer`.
  app.setSerializerCompiler(() => (data) => JSON.stringify(data));
}

/** A token may be in the query or in the path of /ws, so a line has the route, and not the address. */
function logRequests(app: App, { master, settings, log }: Site): void {
  const path = settings.log_access_file;
  const write = path
    ? createLogger({ level: 'quiet', format: master.log_format, file: { path, level: 'info' } }).info
    : log.debug;
  app.addHook('onResponse', async (request, { statusCode, elapsedTime }) => {
    const user = request.caller ? repr(request.caller.login.user) : '-';
    const route = request.routeOptions.url ?? '-';
    write(`${addressOf(request)} ${user} ${request.method} ${route} ${statusCode} ${Math.round(elapsedTime)}ms`);
  });
}

function refuseUnknown(app: App): void {
  app.setNotFoundHandler((request, reply) => {
    const url = request.url.split('?', 1)[0] as string;
    const allowed = ['GET', 'POST'].filter((method) => app.findRoute({ method, url }));
    if (allowed.length === 0 || allowed.includes(request.method.replace('HEAD', 'GET')))
      throw new HttpError(404, `The path ${repr(url)} was not found.`);
    reply.header('Allow', allowed.join(', '));
    throw new HttpError(405, `This path takes only ${allowed.join(' and ')}`);
  });
}

export async function buildServer(site: Site, tls?: SecureContextOptions): Promise<App> {
  const { settings, log } = site;
  const app = fastify({
    ...(tls ? { https: { ...tls, IncomingMessage: Request } } : { http: { IncomingMessage: Request } }),
    bodyLimit: settings.max_request_body_size,
    requestTimeout: WHOLE_REQUEST_MS,
    forceCloseConnections: true,
    trustProxy: settings.trusted_proxies.length > 0 && settings.trusted_proxies,
    frameworkErrors: (_error, _request, reply: FastifyReply) =>
      reply.code(400).send({ status: 400, return: 'The address cannot be read' }),
    routerOptions: { maxParamLength: 1024, ignoreTrailingSlash: true, ignoreDuplicateSlashes: true },
  } as FastifyServerOptions) as unknown as App;

  limitConnections(app.server, site);
  await app.register(fastifyAccepts);
  await app.register(fastifyCookie);
  await app.register(fastifyHelmet, HEADERS);
  await app.register(fastifyWebsocket, { options: { maxPayload: 1024 } });
  app.setErrorHandler(failureHandler(log));
  readBodies(app, settings.max_request_body_size);
  validateByZod(app);
  logRequests(app, site);
  refuseUnknown(app);
  app.decorateRequest('caller');
  app.addHook('onError', async (request, _reply, error) =>
    reportRefusal(site, error, addressOf(request), request.caller?.credentials),
  );
  app.addHook('onRequest', async (request) => {
    await identifyCaller(site, request);
    if (!request.routeOptions.config.hasOwnFormat && !request.is404) assertAcceptable(request);
  });

  await describeRoutes(app, site);
  const routes = [openApiRoutes, monitoringRoutes, loginRoutes, commandRoutes, viewRoutes, eventRoutes, hookRoutes];
  await app.register(
    async (scope) => {
      for (const add of [...routes, auditRoutes, signOnRoutes, fileRoutes]) await add(scope as App, site);
    },
    { prefix: settings.root_prefix },
  );
  return app;
}
