import fastifySwagger from '@fastify/swagger';
import { SALTERN_VERSION } from '@saltern/config';
import type { FastifySchema } from 'fastify';
import * as z from 'zod';
import type { App, Entry, Site } from '../app.ts';
import { COOKIE } from '../callers.ts';
import { STATUSES } from '../failures.ts';
import { FORM_TYPE, JSON_TYPE, YAML_TYPES } from '../formats.ts';

/** `arg` names its types in the words of `sys.doc`. */
const JSON_TYPES: Readonly<Record<string, string | string[] | undefined>> = {
  time: ['number', 'string'],
  text: 'string',
  mapping: 'object',
  list: 'array',
  any: undefined,
  'any value': undefined,
};

const failure = z
  .object({
    status: z.int().describe(
      Object.entries(STATUSES)
        .map((entry) => entry.join(': '))
        .join('\n\n'),
    ),
    return: z.string().describe('What went wrong.'),
    kind: z.enum(['authentication', 'authorization', 'throttled']).optional(),
  })
  .describe('A refusal or a failure.');

const BY_TOKEN = ['header', 'bearer', 'cookie'];
const SCHEMES: Readonly<Record<Entry, readonly string[]>> = {
  session: BY_TOKEN,
  stream: BY_TOKEN,
  scraper: [...BY_TOKEN, 'basic'],
  body: [],
  open: [],
};

function jsonSchemaOf(schema: unknown): unknown {
  if (schema === undefined) return undefined;
  const { $schema: _, ...converted } = z.toJSONSchema(schema as z.ZodType, {
    io: 'input',
    unrepresentable: 'any',
    override({ jsonSchema }) {
      const type = String(jsonSchema.type);
      if (Object.hasOwn(JSON_TYPES, type)) Object.assign(jsonSchema, { type: JSON_TYPES[type] });
    },
  });
  return JSON.parse(JSON.stringify(converted));
}

function describe({ body, params, querystring, response, ...rest }: FastifySchema, entry: Entry): FastifySchema {
  const answers = Object.entries({ ...(response as object), default: failure });
  return {
    consumes: [JSON_TYPE, YAML_TYPES[0] as string, FORM_TYPE],
    produces: [JSON_TYPE, YAML_TYPES[0] as string],
    ...rest,
    security: SCHEMES[entry].map((name) => ({ [name]: [] })),
    body: jsonSchemaOf(body),
    params: jsonSchemaOf(params),
    querystring: jsonSchemaOf(querystring),
    response: Object.fromEntries(answers.map(([status, schema]) => [status, jsonSchemaOf(schema)])),
  };
}

/** Before any route, since the document is made from their schemas. */
export async function describeRoutes(app: App, { settings }: Site): Promise<void> {
  await app.register(fastifySwagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Saltern', version: SALTERN_VERSION, description: "The HTTP API of a master, as Salt's." },
      servers: [{ url: settings.root_prefix || '/' }],
      components: {
        securitySchemes: {
          header: { type: 'apiKey', in: 'header', name: 'X-Auth-Token' },
          bearer: { type: 'http', scheme: 'bearer' },
          cookie: { type: 'apiKey', in: 'cookie', name: COOKIE },
          basic: { type: 'http', scheme: 'basic', description: 'The name is EAUTH/USER, such as `file/prometheus`.' },
        },
      },
    },
    transform: ({ schema = {}, url, route }) => ({
      url: url.replace(/\*$/, ':path'),
      schema: describe(schema, route.config?.entry ?? 'session'),
    }),
  });
}

export function openApiRoutes(app: App): void {
  app.get(
    '/openapi.json',
    {
      config: { hasOwnFormat: true },
      schema: { summary: 'An OpenAPI description of every route', response: { 200: z.looseObject({}) } },
    },
    () => app.swagger(),
  );
}
