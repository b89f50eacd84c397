import type { Credentials } from '@saltern/client';
import { toJson } from '@saltern/codecs';
import { parseArgumentValue } from '@saltern/jobs';
import { isMapping, type Loose, repr, UserError, type Value } from '@saltern/values';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Site } from './app.ts';
import { hangUpOf, masterFor } from './callers.ts';
import type { Command } from './commands.ts';
import { isForm } from './formats.ts';
import { CLIENTS, MAX_LOWSTATES } from './lowstate.ts';
import { ownRefusal } from './refusals.ts';
import { resultsOf } from './results.ts';
import { assertNotSwollen } from './weight.ts';

export function assertEnabled({ master }: Site, client: Value): void {
  if (typeof client !== 'string' || !CLIENTS.includes(client))
    throw new UserError(`Invalid client specified: ${repr(client)}`, { hint: `There are ${CLIENTS.join(', ')}.` });
  if (!master.netapi_enable_clients.includes(client)) {
    const hint = "Add it to 'netapi_enable_clients' in the master's config.";
    throw ownRefusal(new UserError(`Client disabled: '${client}'`, { hint }));
  }
}

/** The body's lowstates, before they are validated. */
export function lowstatesIn(request: FastifyRequest): Map<Value, Value>[] {
  const body = request.body as Value;
  const listed = isMapping(body) && body.size > 0 ? [body] : body;
  if (!Array.isArray(listed) || !listed.every(isMapping)) throw new UserError('Lowstates must be a list of mappings');
  if (listed.length > MAX_LOWSTATES) throw new UserError(`A request can have at most ${MAX_LOWSTATES} lowstates`);
  if (isForm(request) && isMapping(body)) {
    for (const key of ['kwarg', 'metadata']) {
      const text = body.get(key);
      if (typeof text === 'string') body.set(key, text === '' ? null : parseArgumentValue(text));
    }
  }
  return listed;
}

export interface Order {
  readonly command: Command;
  readonly credentials: Credentials;
}

/** So that a request of several commands runs none if one is refused. */
async function assertPermitted(site: Site, orders: readonly Order[]): Promise<void> {
  const groups = new Map<string, { credentials: Credentials; commands: Command[] }>();
  for (const { command, credentials } of orders) {
    const key = toJson(credentials);
    if (!groups.get(key)?.commands.push(command)) groups.set(key, { credentials, commands: [command] });
  }
  for (const { credentials, commands } of groups.values()) {
    await masterFor(site, credentials).collect('permit', {
      jobs: commands.flatMap((command) => ('job' in command ? [command.job] : [])),
      runs: commands.flatMap((command) => ('run' in command ? [command.run] : [])),
    });
  }
}

function reportIgnored({ log }: Site, orders: readonly Order[], reply: FastifyReply): void {
  const keys = new Set(orders.flatMap(({ command }) => ('job' in command ? command.ignored : [])));
  if (keys.size === 0) return;
  const names = [...keys].slice(0, 20).map((key) => encodeURIComponent(Buffer.from(key).toString('utf8', 0, 64)));
  reply.header('X-Ignored-Keys', names.join(', '));
  log.warn(`Saltern does not act on these keys of a lowstate: ${names.join(', ')}`);
}

/** Runs the commands one after the other, and gives the list for `return`. */
export async function perform(site: Site, orders: readonly Order[], reply: FastifyReply): Promise<Loose[]> {
  // Arguments given as text have been read as YAML.
  assertNotSwollen(orders, site.settings.max_request_body_size);
  const signal = hangUpOf(reply);
  const halted: string[] = [];
  if (orders.length > 1) await assertPermitted(site, orders);
  const results: Loose[][] = [];
  for (const { command, credentials } of orders)
    results.push(await resultsOf(masterFor(site, credentials, signal), command, (jid) => halted.push(jid)));
  reportIgnored(site, orders, reply);
  // Skipped minions are not in the result, and its shape has no room for saying so.
  if (halted.length > 0) reply.header('X-Halted-Jobs', halted.join(', '));
  return results.flat();
}
