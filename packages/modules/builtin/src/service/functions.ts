import { arg, argsInOrder, type Context, defineFunction, defineStepFunction, rootArg as root } from '@saltern/kit';
import { isGlob, matchesGlob } from '@saltern/text';
import { compareText, type Value } from '@saltern/values';
import * as z from 'zod';
import { bootArgs, controlArgs, serviceName as name, serviceArgs } from './arguments.ts';
import { isRunning, servicesOf } from './choose.ts';
import type { Action } from './manager.ts';
import { unmaskIfAsked } from './masks.ts';
import { RELOAD_UNITS } from './systemd.ts';
import { allProperties, unitOf } from './units.ts';

const existence = (doc: string, exists: boolean) =>
  defineFunction({
    doc,
    args: z.object({ name }),
    run: async (args, context) => (await servicesOf(context).isAvailable(args.name)) === exists,
  });

const bootQuestion = (doc: string, isDisabled: boolean) =>
  defineFunction({
    doc,
    args: z.object({ name, root }),
    run: async (args, context) =>
      ((await servicesOf(context, args.root).bootSetting(args.name)) === 'disabled') === isDisabled,
  });

async function namesWith(context: Context, setting?: string, otherRoot?: string): Promise<string[]> {
  const all = [...(await servicesOf(context, otherRoot).list())];
  return all.flatMap(([service, own]) => ((setting ?? own) === own ? service : [])).sort(compareText);
}

/** A template such as `getty@` is no service by itself, and systemd refuses to be asked about one. */
async function statusOfAll(context: Context, pattern: string): Promise<Map<Value, Value>> {
  const status = new Map<Value, Value>();
  for (const service of await namesWith(context)) {
    if (matchesGlob(pattern, service) && !/@(\.\w+)?$/.test(service))
      status.set(service, await isRunning(context, service));
  }
  return status;
}

/** A command such as `ExecStart` is printed as `{ path=/bin/x ; argv[]=/bin/x -f ; ... }`. */
function parsed([key, text]: [string, string]): [string, Value] {
  if (['After', 'Before', 'Wants'].includes(key)) return [key, text.split(' ').filter(Boolean)];
  const fields = /^\{ (.*) \}$/.exec(text)?.[1]?.matchAll(/([^\s=]+)=(.*?)(?: ; |$)/g);
  return [key, fields ? new Map(Array.from(fields, ([, field = '', value = '']) => [field, value])) : text];
}

const listing = (doc: string, setting?: string) =>
  defineFunction({ doc, args: z.object({ root }), run: (args, context) => namesWith(context, setting, args.root) });

const controlling = (doc: string, action: Action) =>
  defineFunction({
    doc: `${doc} Returns whether that worked.`,
    examples: [`salt 'web*' service.${action.replace('-', '_')} nginx`],
    args: z.object({ name, ...controlArgs }),
    async run(args, context) {
      await unmaskIfAsked(context, args);
      return servicesOf(context).control(context, action, args.name, args.no_block);
    },
  });

const enabling = (doc: string, enabled: boolean) =>
  defineFunction({
    doc,
    args: enabled ? bootArgs : argsInOrder('name no_block root', bootArgs.shape),
    async run(args, context) {
      await unmaskIfAsked(context, args);
      await servicesOf(context, args.root).setEnabled(context, args.name, enabled);
      return true;
    },
  });

export const functions = {
  start: controlling('Starts a service.', 'start'),
  stop: controlling('Stops a service.', 'stop'),
  restart: controlling('Restarts a service.', 'restart'),
  reload: controlling('Has a service read its configuration again.', 'reload'),
  force_reload: controlling('Reloads a service, or restarts one that cannot reload.', 'force-reload'),
  enable: { ...enabling('Has a service start at boot.', true), examples: ["salt '*' service.enable nginx"] },
  disable: { ...enabling('Has a service not start at boot.', false), examples: ["salt '*' service.disable rpcbind"] },
  available: {
    ...existence(
      `Returns whether a service exists.

If a file in \`_modules/\` replaces \`available\`, \`start\`, \`stop\`, \`restart\`, \`reload\`, \`force_reload\`, \`enable\`, \`disable\`, \`enabled\`, \`status\` or \`get_all\`, the \`service\` states call it with Salt's arguments.`,
      true,
    ),
    examples: ["salt '*' service.available nginx"],
  },
  missing: existence('Returns whether a service does not exist.', false),
  enabled: {
    ...bootQuestion('Returns whether a service starts at boot.', false),
    examples: ["salt '*' service.enabled nginx"],
  },
  disabled: bootQuestion('Returns whether a service does not start at boot.', true),
  get_all: { ...listing('Returns the names of all services.'), examples: ['salt web1 service.get_all'] },
  get_enabled: {
    ...listing('Returns the names of the services that start at boot.', 'enabled'),
    examples: ['salt web1 service.get_enabled'],
  },
  get_disabled: listing('Returns the names of the services that do not start at boot.', 'disabled'),
  get_static: listing('Returns the names of the systemd units that can be neither enabled nor disabled.', 'static'),
  get_running: defineFunction({
    doc: 'Returns the names of the services that run.',
    examples: ['salt web1 service.get_running'],
    run: async (_args, context) =>
      (await servicesOf(context).listRunning?.())?.sort(compareText) ??
      [...(await statusOfAll(context, '*'))].flatMap(([service, runs]) => (runs ? [service] : [])),
  }),
  status: defineFunction({
    doc: 'Returns whether a service runs; for a pattern, a mapping of the services that match.',
    examples: ["salt 'web*' service.status nginx"],
    args: z.object({
      name: z
        .union([name, arg.text.refine(isGlob)])
        .meta({ type: 'text' })
        .describe('The name of a service, or a pattern.'),
      sig: serviceArgs.shape.sig,
    }),
    run: (args, context) =>
      isGlob(args.name) ? statusOfAll(context, args.name) : isRunning(context, args.name, args.sig),
  }),
  show: defineFunction({
    doc: 'Returns the properties of a systemd unit: commands as mappings, `After`, `Before` and `Wants` as lists.',
    examples: ['salt web1 service.show nginx'],
    args: z.object({ name, root: arg.unsupported('only the running systemd can show a unit') }),
    run: async (args, { host }) => new Map(Array.from(await allProperties(host.commands, unitOf(args.name)), parsed)),
  }),
  systemctl_reload: defineStepFunction({
    doc: 'Has systemd read its unit files again.',
    examples: ["salt '*' service.systemctl_reload"],
    steps: () => [RELOAD_UNITS],
  }),
  offline: defineFunction({
    doc: 'Returns whether systemd is installed but has not booted this machine.',
    run: (_args, context) => servicesOf(context).offline,
  }),
};
