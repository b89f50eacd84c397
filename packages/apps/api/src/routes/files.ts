import { basename, dirname, resolve } from 'node:path';
import fastifyStatic from '@fastify/static';
import type { FastifyReply } from 'fastify';
import type { App, Site } from '../app.ts';

/** Pages hold no secret, and must load before anybody can log in. */
export async function fileRoutes(app: App, { settings, consoleDir }: Site): Promise<void> {
  const config = { entry: 'open', hasOwnFormat: true } as const;
  const options = { config, schema: { hide: true } };
  // The build puts a hash of its content in each asset's name.
  const sendOwn = (reply: FastifyReply, path: string): FastifyReply =>
    reply
      .header('Cache-Control', path.startsWith('assets/') ? 'public, max-age=31536000, immutable' : 'no-cache')
      .sendFile(path, consoleDir, { cacheControl: false });
  await app.register(fastifyStatic, { serve: false, dotfiles: 'ignore' });

  // The page's addresses are relative, so its own must end in a slash. The router takes both for one.
  app.get('/console', options, (request, reply) =>
    /^[^?]*\/(\?|$)/.test(request.url)
      ? sendOwn(reply, 'index.html')
      : reply.redirect(`${settings.root_prefix}/console/`),
  );
  app.get<{ Params: { '*': string } }>('/console/*', options, (request, reply) => sendOwn(reply, request.params['*']));

  // An operator's own pages were not written for the console's policy.
  const forOthers = { ...options, helmet: { contentSecurityPolicy: false } } as const;
  const { static: folder, app: page } = settings;
  if (folder !== undefined) {
    app.get<{ Params: { '*': string } }>(`${settings.static_path}/*`, forOthers, (request, reply) =>
      reply.sendFile(request.params['*'], resolve(folder)),
    );
  }
  if (page === undefined) return;
  for (const url of [settings.app_path, `${settings.app_path}/*`])
    app.get(url, forOthers, (_request, reply) => reply.sendFile(basename(page), resolve(dirname(page))));
}
