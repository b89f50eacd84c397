import type { Figure } from '@saltern/client';
import { toPlain } from '@saltern/values';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import * as z from 'zod';
import type { App, Site } from '../app.ts';
import { callerOf, masterFor } from '../callers.ts';
import { answer } from '../formats.ts';
import { HttpError } from '../http-error.ts';

const HEALTH_TIMEOUT_MS = 5000;

export const REQUEST_METRIC = {
  name: 'saltern_api_request_seconds',
  help: 'How long salt-api took to answer.',
  labelNames: ['method', 'route', 'status'],
  buckets: [0.01, 0.1, 1, 10, 100, 1000],
};

function registryOf(figures: readonly Figure[]): Registry {
  const registry = new Registry();
  for (const { name, help, type, labels: given, value } of figures) {
    const labels = toPlain(given) as Record<string, string>;
    const Metric = type === 'counter' ? Counter : Gauge;
    const declared = { name, help, labelNames: Object.keys(labels), registers: [registry] };
    ((registry.getSingleMetric(name) ?? new Metric(declared)) as Counter).inc(labels, value);
  }
  return registry;
}

/** Before the other routes, since it counts their requests. */
export function monitoringRoutes(app: App, site: Site): void {
  const own = new Registry();
  const requests = new Histogram({ ...REQUEST_METRIC, registers: [own] });
  app.addHook('onResponse', async ({ method, routeOptions }, { statusCode, elapsedTime }) => {
    requests.observe({ method, route: routeOptions.url ?? '', status: statusCode }, elapsedTime / 1000);
  });

  app.get(
    '/healthz',
    {
      config: { entry: 'open', hasOwnFormat: true },
      schema: {
        summary: 'Whether the master answers',
        description: 'The status is 200 while it answers and has its store, and otherwise 503.',
        response: { 200: z.object({ status: z.literal('ok') }) },
      },
    },
    async (_request, reply) => {
      const signal = AbortSignal.timeout(HEALTH_TIMEOUT_MS);
      await masterFor(site, { kind: 'none' }, signal)
        .collect('ping', {})
        .catch((error) => {
          throw signal.aborted ? new HttpError(503, 'The master does not answer in time') : error;
        });
      return answer(reply, { status: 'ok' });
    },
  );

  app.get(
    '/metrics',
    {
      config: { entry: 'scraper', hasOwnFormat: true },
      schema: {
        summary: 'Metrics for Prometheus',
        description:
          'Every user who can log in may read them. In place of a token it takes HTTP Basic, with a name such as `file/prometheus`.',
        produces: ['text/plain'],
        response: { 200: z.string() },
      },
    },
    async (request, reply) => {
      const figures = await masterFor(site, callerOf(request).credentials).collect('figures', {});
      const registry = Registry.merge([registryOf(figures), own]);
      return reply.type(registry.contentType).send(await registry.metrics());
    },
  );
}
