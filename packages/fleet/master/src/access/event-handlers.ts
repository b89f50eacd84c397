import { once } from 'node:events';
import { fields, mapping } from '@saltern/bus';
import { compileGlob } from '@saltern/text';
import { repr, str, UserError } from '@saltern/values';
import * as z from 'zod';
import { MAX_BACKLOG_BYTES } from '../local-answer.ts';
import type { Handlers } from '../local-exchange.ts';
import { notAllowed, unknownCaller } from './principal.ts';
import { eventFilter } from './visibility.ts';

export const EVENT_HANDLERS: Handlers<'events' | 'hook'> = {
  events: {
    openTo: 'users',
    schema: fields({
      tags: z.array(z.string().max(256)).max(32).optional(),
      withoutData: z.boolean().optional(),
      greet: z.boolean().optional(),
    }),
    async handle({ tags, withoutData, greet }, { parts, authenticator, principal, answer }) {
      const user = principal.kind === 'user' ? principal : undefined;
      const maySee = user && eventFilter(user.login.user, user.rights);
      const globs = tags?.map(compileGlob);
      const ending = new AbortController();
      let isBehind = false;
      const stopListening = parts.events.listen((event) => {
        if (globs?.some((fits) => fits(event.tag)) === false || maySee?.(event) === false) return;
        isBehind ||= answer.backlogBytes > MAX_BACKLOG_BYTES;
        if (isBehind) ending.abort();
        else answer.send({ tag: event.tag, data: withoutData ? new Map() : event.data });
      });
      const stopWatching = user?.token && authenticator.tokens.watch(user.token, () => ending.abort());
      if (greet) answer.send({ tag: '', data: null });
      answer.closed.addEventListener('abort', () => ending.abort());
      if (!answer.closed.aborted) await once(ending.signal, 'abort');
      stopListening();
      stopWatching?.();
      if (isBehind) throw new UserError('This listener has fallen too far behind, and has missed events');
      if (!answer.closed.aborted) throw unknownCaller();
    },
  },
  hook: {
    openTo: 'anybody',
    schema: fields({
      path: z
        .string()
        .max(1000)
        .regex(/^\P{Cc}*$/u, 'must have no control characters'),
      data: mapping,
    }),
    handle({ path, data }, { parts: { settings, events }, principal }) {
      const isOpen = settings.rest_cherrypy?.get('webhook_disable_auth') === true;
      if (principal.kind === 'nobody' && !isOpen) throw unknownCaller();
      if (principal.kind === 'user' && !isOpen && !principal.rights.maySendHook(path))
        throw notAllowed(principal.login.user, `send the webhook ${repr(path)}, having no '@hook' for it`);
      const given = Object.fromEntries([...data].map(([key, item]) => [str(key), item]));
      const user = principal.kind === 'user' ? principal.login.user : undefined;
      const { post, headers, body } = given;
      events.emit(['salt/netapi/hook', path].filter(Boolean).join('/'), () => ({ post, headers, body, user }));
    },
  },
};
