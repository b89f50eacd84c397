import { Readable } from 'node:stream';
import * as z from 'zod';
import type { App, Site } from '../app.ts';
import { callerOf, hangUpOf, masterFor } from '../callers.ts';
import { assertEnabled } from '../perform.ts';

export function auditRoutes(app: App, site: Site): void {
  app.get(
    '/audit',
    {
      config: { hasOwnFormat: true },
      exposeHeadRoute: false,
      schema: {
        summary: 'The audit log as JSON lines, oldest first. The query has the filters of `audit.export`',
        description: 'It needs the client `runner` and the right `@audit`.',
        produces: ['application/x-ndjson'],
        response: { 200: z.string() },
      },
    },
    async (request, reply) => {
      assertEnabled(site, 'runner');
      const master = masterFor(site, callerOf(request).credentials, hangUpOf(reply));
      const filter = new Map(Object.entries(request.query as Record<string, string>));
      const items = master.stream('exportAudit', { filter, user: '' });
      // A refusal comes in the place of the first item. A later fault breaks the connection, and so shows too.
      await items.next();
      async function* lines(): AsyncGenerator<string> {
        for await (const item of items) yield item.lines;
      }
      return reply
        .type('application/x-ndjson; charset=utf-8')
        .header('Content-Disposition', 'attachment; filename="audit.jsonl"')
        .header('Cache-Control', 'no-store')
        .send(Readable.from(lines(), { objectMode: false }) as never);
    },
  );
}
